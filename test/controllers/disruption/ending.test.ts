import { describe, expect, test } from 'vitest';
import { storedBackoffs } from '../../../lib/controllers/shared/breaker.ts';
import { isDeleting } from '../../../lib/model/objects/meta.ts';
import { instanceIdOf } from '../../../lib/model/objects/node.ts';
import { HOUR, MINUTE, SECOND } from '../../../lib/model/values/duration.ts';
import { ANNOTATION } from '../../../lib/model/values/names.ts';
import { ownedBy } from '../../planning/support/world.ts';
import { scheduledMaintenance } from '../../support/account-events.ts';
import { onlyTypes, pod } from '../../support/builders.ts';
import { fleet, type World, withProvisioner } from './support.ts';

const DEFAULT = { name: 'default' };
const SLOW_PODS = { behaviour: () => ({ podStartMs: 30 * SECOND }) };

const reasonsOf = ({ recording }: World) =>
  new Set(recording.measurements.filter(({ name }) => name === 'Terminations').map(({ reason }) => reason));
const hasMeasured = ({ recording }: World, metric: string) =>
  recording.measurements.some(({ name }) => name === metric);

/** The fewest Ready replicas of `web` at any moment until `done`. */
async function leastServing(world: World, done: () => boolean) {
  let least = Number.POSITIVE_INFINITY;
  const check = () => {
    least = Math.min(least, world.serving('web').length);
    return done();
  };
  await world.until('the old nodes are gone', check, HOUR);
  return least;
}

describe('a provisioner that is replaced by one of another name', () => {
  test.each([
    ['before', 0],
    ['after', 3 * SECOND],
  ])('keeps its pods up, when the new one is created just %s the deletion', async (_, gapMs) => {
    const world = await fleet(6, {}, SLOW_PODS);
    const addNext = () => world.addProvisioner({ name: 'next', requirements: [onlyTypes('c6a.large')] });
    if (gapMs === 0) await addNext();
    await world.act(world.cluster.delete('Provisioner', DEFAULT));
    await world.clock.run(gapMs);
    if (gapMs > 0) await addNext();
    expect(await leastServing(world, () => world.all('Provisioner').length === 1)).toBeGreaterThan(0);
    await world.untilRunning('web', 6);
    expect([world.survivors(), world.launches(), reasonsOf(world)]).toEqual([0, 12, new Set(['ProvisionerReplaced'])]);
  });

  test('loses its nodes even if the new one cannot take the pods', async () => {
    const world = await fleet(2);
    await world.addProvisioner({ name: 'next', taints: [{ key: 'gpu', effect: 'NoSchedule' }] });
    await world.act(world.cluster.delete('Provisioner', DEFAULT));
    await world.untilNothingIsLeft(3 * MINUTE);
    expect(reasonsOf(world)).toEqual(new Set(['ProvisionerDeleted']));
  });
});

describe('maintenance', () => {
  test('that is two weeks off replaces the nodes in turn', async () => {
    const world = await fleet(3, {}, SLOW_PODS);
    for (const { id } of world.instances()) scheduledMaintenance(world.account, id);
    expect(await leastServing(world, () => world.survivors() === 0)).toBe(2);
    expect(reasonsOf(world)).toEqual(new Set(['ScheduledMaintenance']));
  });

  test('ends the wait for a Job in a drain, shortly before it begins', async () => {
    const world = await fleet(1, { disruption: { terminationGracePeriod: '24h' } });
    const nodeName = world.all('Node')[0].metadata.name;
    await world.act(world.cluster.create('Pod', pod({ name: 'job', nodeName, metadata: ownedBy('Job', 'train') })));
    scheduledMaintenance(world.account, world.instances()[0].id, 70 * MINUTE);
    await world.clock.run(54 * MINUTE);
    expect(world.claims().filter(isDeleting)).toHaveLength(1);
    await world.until('it is gone', () => world.survivors() === 0, 5 * MINUTE);
    expect(reasonsOf(world)).toEqual(new Set(['MaintenanceImminent']));
  });

  test('drains a node that could not be replaced an hour before it begins', async () => {
    const world = await fleet(1, { annotations: { [ANNOTATION.doNotDisrupt]: 'true' } });
    scheduledMaintenance(world.account, world.instances()[0].id, 80 * MINUTE);
    await world.clock.run(19 * MINUTE);
    expect(world.claims().filter(isDeleting)).toEqual([]);
    await world.until('it is gone', () => world.survivors() === 0, 5 * MINUTE);
  });
});

describe('after claims and provisioner are lost', () => {
  async function restored() {
    const world = await fleet(4);
    for (const kind of ['NodeClaim', 'Provisioner'] as const) {
      for (const { metadata } of world.all(kind)) world.cluster.store.remove(kind, metadata);
    }
    await world.clock.run(15 * MINUTE);
    expect([world.survivors(), world.claims().length, world.evictions()]).toEqual([4, 4, 0]);
    expect(world.recording.measurements).toContainEqual(expect.objectContaining({ name: 'StuckNodes', value: 4 }));
    return world;
  }

  test('the nodes stay with an alarm, and belong to the provisioner once it is back', async () => {
    const world = await restored();
    await world.addProvisioner({ requirements: [onlyTypes('c6a.large')] });
    world.recording.measurements.length = 0;
    await world.clock.run(10 * MINUTE);
    expect([world.survivors(), hasMeasured(world, 'StuckNodes')]).toEqual([4, false]);
    await world.act(world.cluster.delete('Provisioner', DEFAULT));
    await world.untilNothingIsLeft();
  });

  test('a node goes when a user deletes it', async () => {
    const world = await restored();
    await world.act(world.cluster.delete('Node', world.all('Node')[0].metadata));
    await world.until('it is gone', () => world.survivors() === 3);
  });
});

describe('a pod that wedges its node', () => {
  /** Runs the clock, and stops the kubelet of each node on which the pod has become Ready. */
  function wedgeFor(world: World, ms: number) {
    const wedged = new Set<string | undefined>();
    return world.clock.run(ms, () => {
      for (const { spec } of world.serving('wedge').filter((pod) => !wedged.has(pod.spec.nodeName))) {
        wedged.add(spec.nodeName);
        world.kubelets.hang(instanceIdOf(world.cluster.store.find('Node', { name: spec.nodeName! })!)!);
      }
      return false;
    });
  }

  test('opens the breaker for its workload alone, and the dead nodes go', async () => {
    // Kubernetes evicts from a dead node only while some node is Ready.
    const world = await fleet(1);
    world.deploy('wedge', 1, { requests: { cpu: '1500m' } });
    await wedgeFor(world, 3 * HOUR);
    expect(world.launches()).toBeLessThanOrEqual(1 + 7);
    expect(world.instances().length).toBeLessThanOrEqual(1 + 1);
    expect(hasMeasured(world, 'OpenBreakers')).toBe(true);
    world.deploy('api', 1, { requests: { cpu: '1500m' } });
    await world.until(
      'a node is bought for it',
      () => world.claims().some(({ status }) => status.plannedPods?.[0]?.includes('api')),
      MINUTE,
    );
  });

  test('is forgiven once a node has lasted with it', async () => {
    const world = await fleet(1);
    const failures = async () =>
      (await world.act(storedBackoffs.read({ cluster: world.cluster, log: world.recording.logOf('test') })))?.map(
        (it) => it.failures,
      );
    world.deploy('wedge', 1);
    await wedgeFor(world, 3 * MINUTE);
    await world.clock.run(20 * MINUTE);
    expect(await failures()).toEqual([1]);
    await world.clock.run(20 * MINUTE);
    expect(await failures()).toEqual([]);
  });
});

test('a pod that takes a day to stop holds up no empty node, and raises the alarm', async () => {
  const world = await withProvisioner(
    { requirements: [onlyTypes('c6a.large')] },
    { behaviour: () => ({ podStopMs: 24 * HOUR }) },
  );
  world.deploy('slow', 1, { requests: { cpu: '1500m' }, terminationGracePeriodSeconds: 86_400 });
  world.deploy('web', 2, { requests: { cpu: '1500m' }, terminationGracePeriodSeconds: 1 });
  await world.untilRunning('web', 2);
  await world.untilRunning('slow', 1);
  await world.act(world.cluster.delete('Node', { name: world.podsOf('slow')[0].spec.nodeName! }));
  for (const name of ['slow', 'web']) world.workloads.scale({ name, namespace: 'default' }, 0);
  await world.until('only its node is left', () => world.instances().length === 1, 20 * MINUTE);
  await world.until('the alarm has its figure', () => hasMeasured(world, 'StuckNodes'), HOUR);
});
