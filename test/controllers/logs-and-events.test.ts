import { describe, expect, test } from 'vitest';
import { MINUTE, SECOND } from '../../lib/model/values/duration.ts';
import { FINALIZER } from '../../lib/model/values/names.ts';
import { node, onlyTypes } from '../support/builders.ts';
import { scenario } from '../support/scenario.ts';

const LIFECYCLE_MESSAGES = [
  'Batched pods',
  'Found provisionable pods',
  'Computed new nodes',
  'Launched instance',
  'Registered node',
  'Cordoned node',
  'Deleted node',
];

async function fivePodsRunning() {
  const world = await scenario();
  await world.addProvisioner({ requirements: [onlyTypes('c5.2xlarge', 'm5.2xlarge')] });
  world.deploy('web', 5);
  await world.untilRunning('web', 5);
  return world;
}

describe('the log', () => {
  test('tells a node’s life in order, with its figures', async () => {
    const { recording, instances, act, cluster, untilNothingIsLeft } = await fivePodsRunning();
    const [instance] = instances();
    await act(cluster.delete('Provisioner', { name: 'default' }));
    await untilNothingIsLeft();

    const told = recording.lines.filter(
      ({ level, message }) => level === 'info' && LIFECYCLE_MESSAGES.includes(message),
    );
    const [launching, leaving] = [
      told.slice(0, 5),
      told.filter(({ message }) => LIFECYCLE_MESSAGES.indexOf(message) >= 5),
    ];
    expect([...launching, ...leaving].map(({ message }) => message)).toEqual(LIFECYCLE_MESSAGES);
    expect(launching.map(({ fields }) => fields)).toMatchObject([
      { count: 5, waitMs: expect.any(Number) },
      { count: 5 },
      { nodes: 1, pods: 5, costPerHour: 0.34 },
      { id: instance.id, instanceType: 'c5.2xlarge', zone: instance.zone, capacityType: 'on-demand' },
      { pods: 5, requests: { cpu: '5' }, candidateTypes: ['c5.2xlarge', 'm5.2xlarge'], otherTypes: 0 },
    ]);
  });

  test('has no complaint when a provisioner and its template are deleted under running nodes', async () => {
    const { recording, act, cluster, untilNothingIsLeft, clock, all } = await fivePodsRunning();
    await act(cluster.delete('NodeTemplate', { name: 'default' }));
    await act(cluster.delete('Provisioner', { name: 'default' }));
    await untilNothingIsLeft();
    await clock.run(3 * MINUTE);
    expect(recording.complaints()).toEqual([]);
    expect(all('Provisioner')).toEqual([]);
  });
});

test('each planned pod gets one Event that names its node', async () => {
  const { events, podsOf, clock } = await fivePodsRunning();
  await clock.run(2 * MINUTE);
  const nominations = events('NominatePod').map(({ involvedObject, message }) => [involvedObject.name, message]);
  expect(nominations.sort()).toEqual(
    podsOf('web')
      .map(({ metadata, spec }) => [metadata.name, expect.stringContaining(`node/${spec.nodeName} `)])
      .sort(),
  );
});

describe('a Node that exists already', () => {
  test('is not mentioned on the normal path', async () => {
    expect((await fivePodsRunning()).recording.logged('Node already exists')).toEqual([]);
  });

  test('because its kubelet beat the launch’s reply gets one debug line, and is joined to its claim', async () => {
    const world = await scenario({ behaviour: () => ({ bootMs: SECOND }) });
    world.account.intercept(async ({ action }, proceed) => {
      const reply = await proceed();
      if (action === 'CreateFleet') await world.clock.sleep(4 * SECOND);
      return reply;
    });
    await world.addProvisioner();
    world.deploy('web', 1);
    await world.untilRunning('web', 1);
    expect(world.recording.logged('Node already exists')).toMatchObject([{ level: 'debug' }]);
    expect(world.all('NodeClaim')).toMatchObject([{ status: { nodeName: world.all('Node')[0].metadata.name } }]);
    expect(world.recording.complaints()).toEqual([]);
  });

  test('under a new instance’s name, with another providerID, is never taken for it', async () => {
    const world = await scenario();
    await world.addProvisioner();
    world.deploy('web', 1);
    await world.until('an instance starts', () => world.instances().length > 0);
    const name = world.instances()[0].privateDnsName;
    const providerID = 'aws:///us-east-1a/i-0123456789abcdef0';
    await world.act(world.cluster.create('Node', node({ name, providerID, allocatable: { cpu: '0' } })));
    await world.clock.run(2 * MINUTE);
    expect(world.all('NodeClaim')).toMatchObject([{ status: { phase: 'Launched' } }]);
    expect(world.recording.logged('Node already exists')).toMatchObject([{ level: 'debug', fields: { providerID } }]);

    await world.act(world.cluster.delete('Provisioner', { name: 'default' }));
    await world.until('the claim is gone', () => world.all('NodeClaim').length + world.instances().length === 0);
    const [namesake] = world.all('Node');
    expect(namesake.spec).toMatchObject({ providerID });
    expect(namesake.spec.unschedulable).toBeUndefined();
    expect(namesake.metadata.finalizers ?? []).not.toContain(FINALIZER);
  });
});
