import { describe, expect, test } from 'vitest';
import { conditionOf } from '../../../lib/model/objects/meta.ts';
import { hasLeavingTaint, LEAVING_TAINTS } from '../../../lib/model/taints.ts';
import { MINUTE, SECOND } from '../../../lib/model/values/duration.ts';
import { ANNOTATION } from '../../../lib/model/values/names.ts';
import { pod } from '../../support/builders.ts';
import { fleet, scaledDown, type World, withProvisioner } from './support.ts';

const PROTECTED = { metadata: { annotations: { [ANNOTATION.doNotDisrupt]: 'true' } } };

const untilTypes = (world: World, ...types: string[]) =>
  world.until(
    `the nodes are ${types}`,
    () => world.types().join() === types.join() && world.claims().length === types.length,
  );

describe('an empty node', () => {
  test('goes after consolidateAfter, and not before', async () => {
    const world = await fleet(1, { disruption: { consolidateAfter: '10m' } });
    await world.clock.run(4 * MINUTE);
    world.deploy('web', 0, { requests: { cpu: '1500m' } });
    await world.clock.run(10 * MINUTE);
    expect(world.claims()).toHaveLength(1);
    expect(world.keptBy()).toEqual(['ConsolidateAfter']);
    await world.untilNothingIsLeft(5 * MINUTE);
    expect(world.recording.measurements).toContainEqual({ name: 'Terminations', value: 1, reason: 'Empty' });
  });

  test('stays while it is the headroom', async () => {
    const world = await withProvisioner({ headroom: [{ count: 1, requests: { cpu: '1' } }] });
    await world.clock.run(8 * MINUTE);
    expect([world.launches(), world.instances().length]).toEqual([1, 1]);
  });
});

describe('a scale-down', () => {
  test('ends on the cheapest node that fits, with one launch and one eviction, and stays there', async () => {
    const world = await scaledDown();
    await untilTypes(world, 'c6a.large');
    await world.clock.run(10 * MINUTE);
    expect([world.launches(), world.evictions(), world.serving('web').length]).toEqual([2, 1, 1]);
    expect(world.claims()[0].status.replaces).toBeUndefined();
    expect(world.keptBy()).toEqual(['NoSaving']);
    expect(world.recording.measurements).toContainEqual({
      name: 'SavingsPerHour',
      value: expect.closeTo(0.5355),
      reason: 'Underutilized',
    });
    expect(world.recording.complaints()).toEqual([]);
  });

  test('drains within seconds of the replacement opening, and not before', async () => {
    const world = await scaledDown({}, { behaviour: () => ({ bootMs: 100 * SECOND }) });
    await untilTypes(world, 'c6a.large');
    const openedAt = world.recording.logged('Opened node')[1].at;
    const sinceOpenMs = world.recording.logged('Cordoned node')[0].at - openedAt;
    expect(sinceOpenMs).toBeGreaterThanOrEqual(0);
    expect(sinceOpenMs).toBeLessThan(5 * SECOND);
  });

  test('is finished by the schedule alone when every hint to disrupt is lost', async () => {
    const isOurs = ({ kind }: { kind: string }) => kind === 'MoveDue' || kind === 'DisruptionDue';
    const world = await scaledDown(
      {},
      {
        intercept: (context) => ({
          ...context,
          hints: {
            publish: (hints) => context.hints.publish(hints.filter((hint) => !isOurs(hint))),
            requeue: async (hint, delayMs) => (isOurs(hint) ? undefined : context.hints.requeue(hint, delayMs)),
          },
        }),
      },
    );
    await untilTypes(world, 'c6a.large');
    expect(world.launches()).toBe(2);
  });

  test('is not called off by a write to the claim that has nothing to do with it', async () => {
    const world = await scaledDown();
    await world.untilStage('Proposed');
    const [{ metadata }] = world.claims();
    await world.act(world.cluster.patch('NodeClaim', metadata, { metadata: { labels: { team: 'shop' } } }));
    await untilTypes(world, 'c6a.large');
    expect([world.launches(), world.recording.complaints()]).toEqual([2, []]);
  });

  test('keeps the room of the moved pod from a pod that comes meanwhile, and buys nothing twice', async () => {
    const world = await scaledDown();
    await world.untilStage('Replacing');
    world.deploy('late', 1, { requests: { cpu: '1500m' } });
    await world.until('a third node is launched', () => world.launches() === 3, 15 * SECOND);
    await world.untilRunning('late', 1);
    await untilTypes(world, 'c6a.large', 'c6a.large');
    expect([world.launches(), world.causes()]).toEqual([3, []]);
  });

  test('that waits for a PDB says so on the claim, and goes on once the PDB allows it', async () => {
    const world = await scaledDown();
    await world.protect('web', { minAvailable: 2 });
    await world.clock.run(10 * MINUTE);
    expect(conditionOf(world.claims()[0], 'Disruptable')).toMatchObject({
      status: 'False',
      reason: 'PodDisruptionBudget',
      message: expect.stringContaining('PDB default/web'),
    });
    const { resourceVersion } = world.claims()[0].metadata;
    await world.clock.run(10 * MINUTE);
    expect(world.claims()[0].metadata.resourceVersion).toBe(resourceVersion);
    await world.act(world.cluster.delete('PodDisruptionBudget', { namespace: 'default', name: 'web' }));
    await untilTypes(world, 'c6a.large');
  });
});

describe('a move is called off', () => {
  const bind = (world: World, options = {}) =>
    world.act(
      world.cluster.create('Pod', pod({ name: 'late', nodeName: world.all('Node')[0].metadata.name, ...options })),
    );
  const OWNED = {
    ownerReferences: [{ apiVersion: 'batch/v1', kind: 'Job', name: 'j', uid: 'j', controller: true }],
    annotations: { [ANNOTATION.safeToEvict]: 'true' },
  };
  const patchProvisioner = (world: World, patch: object) =>
    world.act(world.cluster.patch('Provisioner', { name: 'default' }, patch));
  const patchNode = (world: World, patch: object) =>
    world.act(world.cluster.patch('Node', world.all('Node')[0].metadata, patch));

  test.each<[string, (world: World) => Promise<unknown>, string]>([
    [
      'a do-not-disrupt pod arrives',
      (world) => bind(world, { metadata: { ...OWNED, ...PROTECTED.metadata } }),
      'default/late is marked do-not-disrupt',
    ],
    ['a pod with no controller arrives', (world) => bind(world), 'has no controller'],
    [
      'a pod arrives that the replacement cannot hold',
      (world) => bind(world, { metadata: OWNED, requests: { cpu: '8' } }),
      'fits on no node',
    ],
    ['the node is marked do-not-disrupt', (world) => patchNode(world, PROTECTED), 'The node is annotated'],
    ['someone lifts the taint', (world) => patchNode(world, { spec: { taints: null } }), 'The taint was taken off'],
    ['a PDB appears', (world) => world.protect('web', { minAvailable: 2 }), 'PDB default/web'],
    [
      'the budget closes',
      (world) => patchProvisioner(world, { spec: { disruption: { budgets: [{ nodes: '0' }] } } }),
      'No node may leave',
    ],
    [
      'disruption is paused',
      (world) => patchProvisioner(world, { metadata: { annotations: { [ANNOTATION.paused]: 'disruption' } } }),
      'paused',
    ],
  ])('if %s while the replacement starts', async (_, happen, cause) => {
    const world = await scaledDown();
    const [old] = world.claims();
    await world.untilStage('Replacing');
    await happen(world);
    await world.until('the move is called off', () => world.causes().length > 0);
    await patchProvisioner(world, { metadata: { annotations: null } });
    await untilTypes(world, 'c6a.4xlarge');
    expect(world.causes()).toEqual([expect.stringContaining(cause)]);
    expect(world.claims()).toMatchObject([
      { metadata: { name: old.metadata.name }, status: { calledOff: { times: 1 } } },
    ]);
    expect([world.evictions(), world.launches(), world.events('DisruptionCalledOff').length]).toEqual([0, 2, 1]);
    world.expectNoTraceOfMoves();
  });

  test('before anything is bought, if a do-not-disrupt pod is bound just after the taint', async () => {
    const world = await scaledDown();
    await world.untilStage('Proposed');
    await bind(world, { metadata: { ...OWNED, ...PROTECTED.metadata } });
    await world.clock.run(8 * MINUTE);
    expect(world.causes()).toEqual([expect.stringContaining('do-not-disrupt')]);
    expect([world.launches(), world.keptBy()]).toEqual([1, ['DoNotDisrupt']]);
    world.expectNoTraceOfMoves();
  });

  test('if EC2 has no replacement, and is tried again later', async () => {
    const world = await scaledDown();
    world.account.conditions.noCapacity = '.';
    await world.until('the move is called off', () => world.causes().length > 0);
    await world.untilAtRest(10 * SECOND);
    world.expectNoTraceOfMoves();
    expect([world.launches(), world.evictions()]).toEqual([1, 0]);
    world.account.conditions.noCapacity = undefined;
    await untilTypes(world, 'c6a.large');
  });

  test('and keeps a replacement that another pod has come to rely on', async () => {
    const world = await scaledDown();
    await world.untilStage('Replacing');
    world.deploy('small', 1, { requests: { cpu: '100m' } });
    await world.protect('web', { minAvailable: 2 });
    await world.until('the move is called off', () => world.causes().length > 0);
    await world.clock.run(SECOND);
    expect(world.claims().map(({ status }) => status.removalReason)).toEqual([undefined, undefined]);
    expect(world.serving('small')).toHaveLength(1);
  });

  test("and leaves the operator's own cordon", async () => {
    const world = await scaledDown();
    await world.untilStage('Replacing');
    await patchNode(world, { ...PROTECTED, spec: { unschedulable: true } });
    await untilTypes(world, 'c6a.4xlarge', 'c6a.large');
    await untilTypes(world, 'c6a.4xlarge');
    const [{ spec }] = world.all('Node');
    expect([spec.unschedulable, hasLeavingTaint(spec.taints)]).toEqual([true, false]);
  });
});

test.each(LEAVING_TAINTS)('the taint $key is lifted if no move accounts for it', async (taint) => {
  const world = await fleet(1, { limits: { nodes: '1' } });
  await world.act(world.cluster.patch('Node', world.all('Node')[0].metadata, { spec: { taints: [taint] } }));
  await world.clock.run(3 * MINUTE);
  world.expectNoTraceOfMoves();
  expect(world.survivors()).toBe(1);
});
