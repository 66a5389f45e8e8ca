import { describe, expect, test } from 'vitest';
import { conditionOf, isDeleting } from '../../../lib/model/objects/meta.ts';
import { hasTaint } from '../../../lib/model/taints.ts';
import { HOUR, MINUTE, SECOND } from '../../../lib/model/values/duration.ts';
import { DISRUPTED_TAINT, LABEL, MOVE_TAINT } from '../../../lib/model/values/names.ts';
import type { WorkloadSpec } from '../../../sandbox/kubernetes/controllers/workloads.ts';
import type { SimulationOptions } from '../../../sandbox/simulation.ts';
import { daemonSet, onlyTypes } from '../../support/builders.ts';
import { fleet, merging, type Spec, scaledDown, templateOf, type World, withProvisioner } from './support.ts';

const SLOW = { behaviour: () => ({ podStartMs: 30 * SECOND, podStopMs: 5 * SECOND }) };
const NO_SURGE = { disruption: { surge: false } };
const ALL_AT_ONCE = { disruption: { surge: false, budgets: [{ nodes: '100%' }] } };
const TOLERANT = templateOf('web', { tolerations: [{ operator: 'Exists' }] });

/** One large node, whose large pod has just left the replicas of `web` behind. */
async function sharingANode(web: Partial<WorkloadSpec>, spec: Spec = {}, options: Partial<SimulationOptions> = SLOW) {
  const world = await withProvisioner(spec, options);
  const workload = { name: 'web', replicas: 3, template: templateOf('web'), ...web };
  world.deploy('large', 1, { requests: { cpu: '12' } });
  await world.untilRunning('large', 1);
  world.workloads.set(workload);
  await world.untilRunning('web', workload.replicas);
  expect(world.types()).toEqual(['c6a.4xlarge']);
  world.workloads.scale({ name: 'large' }, 0);
  return world;
}

/** Sends every eviction through `wrap`. */
function evictingBy(wrap): SimulationOptions['intercept'] {
  return (context) => {
    const get = (target, key) =>
      key === 'evict' ? async (pod) => wrap(() => target.evict(pod), context.clock) : target[key].bind(target);
    return { ...context, cluster: new Proxy(context.cluster, { get }) };
  };
}

const untilEviction = (world: World) => world.until('a pod is evicted', () => world.evictions() > 0);
const drainedOf = (world: World) => world.claims().flatMap((claim) => conditionOf(claim, 'Drained') ?? []);

describe('replicas that share a node', () => {
  test.each<[string, Partial<WorkloadSpec>, Spec]>([
    ['a Deployment', {}, {}],
    ['a Deployment without surge', {}, NO_SURGE],
    ['a StatefulSet', { kind: 'StatefulSet' }, {}],
    ['a bare ReplicaSet', { kind: 'ReplicaSet' }, {}],
  ])('leave one by one, in %s', async (_, web, spec) => {
    const world = await sharingANode(web, spec);
    expect(await world.fewestServing('web', 10 * MINUTE)).toBe(2);
    expect([world.types(), world.evictions(), world.launches()]).toEqual([['c6a.large'], 3, 2]);
    expect([world.recording.complaints(), world.events('FailedDraining')]).toEqual([[], []]);
  });

  test('leave a quarter at a time if they are many', async () => {
    const template = templateOf('web', { requests: { cpu: '50m' } });
    const world = await sharingANode({ replicas: 20, template }, NO_SURGE);
    await untilEviction(world);
    expect(await world.fewestServing('web', 4 * MINUTE)).toBe(15);
    expect([world.types(), world.serving('web').length]).toEqual([['c6a.large'], 20]);
  });

  test('leave on the second try if they take over ten minutes to start', async () => {
    let launched = 0;
    const behaviour = () => (launched++ > 0 ? { podStartMs: 12 * MINUTE } : {});
    const world = await sharingANode({ replicas: 1 }, {}, { behaviour });
    expect(await world.fewestServing('web', 45 * MINUTE)).toBe(1);
    expect([world.types(), world.causes()]).toEqual([['c6a.large'], [expect.stringContaining('within 10m')]]);
  });

  describe('and whose successors never become Ready', () => {
    const failingLater = () => {
      let launched = 0;
      return { behaviour: () => (launched++ > 0 ? { podStartMs: Infinity } : {}) };
    };

    test('all stay, and the replacement goes, if they can surge', async () => {
      const world = await sharingANode({}, {}, failingLater());
      const uids = () => world.podsOf('web').map(({ metadata }) => metadata.uid);
      const before = uids();
      await world.untilStage('Surging');
      expect(await world.fewestServing('web', 13 * MINUTE)).toBe(3);
      expect([world.types(), uids(), world.causes().length]).toEqual([['c6a.4xlarge'], before, 1]);
    });

    test('otherwise lose one, and the drain is reported as blocked until it is mended', async () => {
      const world = await sharingANode({}, NO_SURGE, failingLater());
      await untilEviction(world);
      expect(await world.fewestServing('web', 13 * MINUTE)).toBe(2);
      expect(drainedOf(world)).toMatchObject([{ reason: 'Blocked', message: expect.stringContaining('not Ready') }]);
      expect(world.recording.measurements).toContainEqual(expect.objectContaining({ name: 'BlockedDrains', value: 1 }));
      world.workloads.scale({ name: 'web' }, 0);
      await world.untilNothingIsLeft();
    });

    test('lose no more than a quarter, although a StatefulSet starts no pod after the one that fails', async () => {
      const world = await sharingANode({ kind: 'StatefulSet', replicas: 12 }, {}, failingLater());
      expect(await world.fewestServing('web', 40 * MINUTE)).toBe(9);
    });

    test('do not hold the node of a deleted provisioner for ever', async () => {
      const world = await sharingANode({}, NO_SURGE, failingLater());
      await untilEviction(world);
      await world.act(world.cluster.delete('Provisioner', { name: 'default' }));
      await world.untilNothingIsLeft(23 * MINUTE);
    });
  });

  test('surge during the drain, if a scale-down leaves one of them as the last', async () => {
    let isRefused = true;
    const intercept = evictingBy((evict) => (isRefused ? { outcome: 'Refused', message: 'Not yet.' } : evict()));
    const world = await fleet(2, {}, { ...SLOW, intercept });
    await world.editTemplate();
    await world.until('a claim is deleted', () => world.claims().some(isDeleting));
    const leaving = world.claims().find(isDeleting)?.status.nodeName;
    const sibling = world.podsOf('web').filter(({ spec }) => spec.nodeName !== leaving);
    world.workloads.scale({ name: 'web' }, 1);
    await world.act(world.cluster.delete('Pod', sibling[0].metadata));
    isRefused = false;
    expect(await world.fewestServing('web', 5 * MINUTE)).toBe(1);
    expect(world.recording.logged('Started a successor')).toMatchObject([{ fields: { node: leaving } }]);
    expect(world.podsOf('web').map(({ spec }) => spec.nodeName === leaving)).toEqual([false]);
  });

  test('stop waiting for their turns when EC2 takes the instance back', async () => {
    const spot = { key: LABEL.capacityType, operator: 'In' as const, values: ['spot'] };
    const world = await withProvisioner({ ...NO_SURGE, requirements: [spot] }, SLOW);
    world.workloads.set({ name: 'web', replicas: 3, template: templateOf('web') });
    await world.untilRunning('web', 3);
    const [{ id }] = world.instances();
    await world.editTemplate();
    await untilEviction(world);
    world.account.interruptions.spotWarning(id);
    await world.until('all are evicted', () => world.evictions() === 3, 5 * SECOND);
  });
});

describe('a StatefulSet whose first pod stays unready on a node that cannot leave', () => {
  async function drifted(podManagementPolicy: 'OrderedReady' | 'Parallel') {
    const world = await withProvisioner({ requirements: [onlyTypes('c6a.large')] }, SLOW);
    const template = templateOf('web', { requests: { cpu: '1500m' } });
    world.workloads.set({ kind: 'StatefulSet', name: 'web', replicas: 3, template, podManagementPolicy });
    await world.untilRunning('web', 3);
    await world.clock.run(10 * MINUTE);
    const first = world.podsOf('web').find(({ metadata }) => metadata.name === 'web-0');
    world.cluster.store.put('Pod', {
      ...first,
      metadata: { ...first.metadata, annotations: { 'karpenter.sh/do-not-disrupt': 'true' } },
      status: { ...first.status, conditions: [{ type: 'Ready', status: 'False' }] },
    });
    await world.editTemplate();
    await world.clock.run(20 * MINUTE);
    return world;
  }

  test('keeps its other pods, which it would not start again', async () => {
    const world = await drifted('OrderedReady');
    expect([world.serving('web').length, world.launches()]).toEqual([2, 3]);
    expect(world.keptBy().sort()).toEqual(['DoNotDisrupt', 'LastReplica', 'LastReplica']);
  });

  test('has them moved if it starts its pods in parallel', async () => {
    const world = await drifted('Parallel');
    expect([world.serving('web').length, world.evictions()]).toEqual([2, 2]);
  });
});

test.each([
  ['Deployment', 5, 3],
  ['StatefulSet', 2, 1],
] as const)(
  'drift halts while a %s fails on the new nodes, and goes on once they are mended',
  async (kind, replicas, left) => {
    let isBroken = false;
    const behaviour = () => ({ podStartMs: isBroken ? Infinity : 30 * SECOND });
    const world = await withProvisioner({ requirements: [onlyTypes('c6a.large')] }, { behaviour });
    world.workloads.set({ kind, name: 'web', replicas, template: templateOf('web', { requests: { cpu: '1500m' } }) });
    await world.untilRunning('web', replicas);
    const first = world.instances().map(({ id }) => id);
    isBroken = true;
    await world.editTemplate();
    expect(await world.fewestServing('web', 45 * MINUTE)).toBe(left);
    expect(world.keptBy()).toContain('LastReplica');
    isBroken = false;
    await world.editTemplate('third');
    await world.until('the old nodes are gone', () => !world.instances().some(({ id }) => first.includes(id)), HOUR);
    await world.untilRunning('web', replicas);
  },
);

describe('two nodes that drain at once', () => {
  test('take turns with the last two replicas', async () => {
    const world = await fleet(2, ALL_AT_ONCE, SLOW);
    await world.editTemplate();
    await world.until('both drain', () => world.claims().filter(isDeleting).length === 2);
    expect(await world.fewestServing('web', 5 * MINUTE)).toBe(1);
    expect([world.survivors(), world.evictions()]).toEqual([0, 2]);
  });

  test('do so even if each lists the pods before either eviction arrives', async () => {
    const intercept = evictingBy((evict, clock) => clock.sleep(8 * SECOND).then(evict));
    const world = await fleet(2, ALL_AT_ONCE, { ...SLOW, intercept });
    await world.editTemplate();
    expect(await world.fewestServing('web', 8 * MINUTE)).toBe(1);
    expect(world.survivors()).toBe(0);
  });
});

describe("a move's node", () => {
  test('has no mark that load balancers act on until it drains', async () => {
    const world = await scaledDown({}, SLOW);
    const marks = new Set<string>();
    const [{ metadata }] = world.all('Node');
    world.cluster.store.subscribe(({ kind, after }) => {
      if (kind !== 'Node' || after?.metadata.name !== metadata.name || !after.spec.taints?.length) return;
      const keys = [MOVE_TAINT, DISRUPTED_TAINT].filter((it) => hasTaint(after.spec.taints, it)).map(({ key }) => key);
      const isExcluded = after.metadata.labels?.[LABEL.excludeFromLoadBalancers] !== undefined;
      marks.add(`${world.claims().some(isDeleting) ? 'draining' : 'waiting'} ${keys} ${isExcluded}`);
    });
    await untilEviction(world);
    expect([...marks]).toEqual(['waiting dovetail.sh/leaving false', 'draining karpenter.sh/disrupted true']);
  });

  test.each([
    ['finishes', '1', 'c6a.large'],
    ['is rolled back', '0', 'c6a.4xlarge'],
  ])('that the last release tainted %s', async (_, nodes, type) => {
    const world = await scaledDown();
    await world.untilStage('Replacing');
    await world.act(
      world.cluster.patch('Node', world.all('Node')[0].metadata, { spec: { taints: [DISRUPTED_TAINT] } }),
    );
    const spec = { disruption: { budgets: [{ nodes }] } };
    await world.act(world.cluster.patch('Provisioner', { name: 'default' }, { spec }));
    await world.clock.run(6 * MINUTE);
    expect([world.types(), world.launches()]).toEqual([[type], 2]);
    world.expectNoTraceOfMoves();
  });
});

describe('a merge of more nodes than the budget allows at once', () => {
  test('buys once, and drains one node at a time while the others serve', async () => {
    const world = await merging(SLOW);
    await world.until('one node is left', () => {
      const terminated = world.claims().filter(({ status }) => status.terminatedAt);
      const shut = world.all('Node').filter(({ spec }) => hasTaint(spec.taints, DISRUPTED_TAINT));
      expect(shut.length - terminated.length).toBeLessThanOrEqual(1);
      expect(['a', 'b', 'c'].filter((app) => world.serving(app).length === 0)).toEqual([]);
      return world.claims().length === 1;
    });
    expect([world.types(), world.launches(), world.evictions(), world.causes()]).toEqual([['m6a.4xlarge'], 4, 3, []]);
    expect(world.recording.measurements.filter(({ name }) => name === 'SavingsPerHour')).toHaveLength(1);
  });

  test('keeps the room of the nodes that wait from the plan for a new pod', async () => {
    const world = await merging(SLOW);
    world.deploy('late', 1, { requests: { cpu: '5', memory: '17Gi' } });
    await world.until('it gets a node of its own', () => world.launches() === 5, 15 * SECOND);
  });

  test('is given up by the nodes that wait, if the first does not drain', async () => {
    const world = await merging({ ...SLOW, intercept: evictingBy(() => ({ outcome: 'Refused', message: 'Never.' })) });
    await world.until('it is called off', () => world.causes().length > 0, 35 * MINUTE);
    await world.clock.run(10 * SECOND);
    expect(world.causes()).toEqual([expect.stringContaining('did not drain')]);
    expect(world.all('Node').filter(({ spec }) => hasTaint(spec.taints, MOVE_TAINT))).toEqual([]);
  });

  test('keeps its replacement, and frees the nodes that wait, if it is called off halfway', async () => {
    const world = await merging(SLOW);
    await untilEviction(world);
    await world.setDisruption({ budgets: [{ nodes: '0' }] });
    await world.untilAtRest(HOUR);
    expect([world.types(), world.evictions()]).toEqual([['m6a.2xlarge', 'm6a.2xlarge', 'm6a.4xlarge'], 1]);
    world.expectNoTraceOfMoves();
  });
});

describe('nothing stays billed', () => {
  test.each([{ minAvailable: 1 }, { maxUnavailable: 1 }])('for a PDB of %j over a DaemonSet', async (spec) => {
    const world = await fleet(1);
    await world.act(world.cluster.create('DaemonSet', daemonSet({ name: 'agent' })));
    await world.protect('agent', spec);
    await world.untilRunning('agent', 1);
    world.workloads.scale({ name: 'web' }, 0);
    await world.untilNothingIsLeft(10 * MINUTE);
    expect(world.events('FailedDraining')).toEqual([]);
  });

  describe('but the node of a blocked drain,', () => {
    async function expectOnlyItsNode(world: World, serving: number) {
      expect(await world.fewestServing('web', 15 * MINUTE)).toBe(serving);
      expect([world.types(), drainedOf(world)]).toMatchObject([['c6a.4xlarge'], [{ reason: 'Blocked' }]]);
      await world.clock.run(30 * MINUTE);
      expect(world.launches()).toBe(2);
    }

    test('if a scale-down leaves a last replica that cannot surge', async () => {
      const world = await sharingANode({ strategy: { type: 'Recreate' } });
      await untilEviction(world);
      world.workloads.scale({ name: 'web' }, 1);
      await expectOnlyItsNode(world, 1);

      world.deploy('other', 1);
      await world.untilRunning('other', 1);
      world.workloads.scale({ name: 'other' }, 0);
      await world.until('the empty node is gone', () => world.instances().length === 1, 5 * MINUTE);

      world.workloads.scale({ name: 'web' }, 2);
      expect(await world.fewestServing('web', 10 * MINUTE)).toBe(1);
      expect([world.types(), world.serving('web').length]).toEqual([['c6a.large'], 2]);
    });

    test('if a PDB comes to allow no eviction', async () => {
      const world = await sharingANode({}, NO_SURGE);
      await untilEviction(world);
      world.workloads.scale({ name: 'web' }, 2);
      await world.protect('web', { minAvailable: 2 });
      await expectOnlyItsNode(world, 2);

      await world.act(world.cluster.delete('PodDisruptionBudget', { name: 'web' }));
      expect(await world.fewestServing('web', 10 * MINUTE)).toBe(1);
      expect([world.types(), world.serving('web').length]).toEqual([['c6a.large'], 2]);
    });
  });

  describe('for three replicas that tolerate everything, under maxUnavailable: 1:', () => {
    test('no node is bought for a saving', async () => {
      const world = await sharingANode({ template: TOLERANT });
      await world.protect('web', { maxUnavailable: 1 });
      await world.clock.run(10 * MINUTE);
      expect([world.launches(), world.keptBy()]).toEqual([1, ['PodDisruptionBudget']]);
    });

    test('a drifted node is replaced', async () => {
      const world = await withProvisioner({}, SLOW);
      world.workloads.set({ name: 'web', replicas: 3, template: TOLERANT });
      await world.untilRunning('web', 3);
      await world.protect('web', { maxUnavailable: 1 });
      const first = world.instances().map(({ id }) => id);
      await world.editTemplate();
      expect(await world.fewestServing('web', 12 * MINUTE)).toBeGreaterThanOrEqual(2);
      expect(world.instances().map(({ id }) => first.includes(id))).toEqual([false]);
      expect(world.serving('web')).toHaveLength(3);
    });
  });

  test('for a drifted node whose successors keep coming back: it stays, and its replacement goes', async () => {
    const template = templateOf('web', { requests: { cpu: '500m' }, tolerations: [{ operator: 'Exists' }] });
    const world = await sharingANode({ replicas: 1, template });
    await world.clock.run(10 * SECOND);
    await world.editTemplate();
    expect(await world.fewestServing('web', 8 * MINUTE)).toBe(1);
    expect([world.types(), world.causes()]).toEqual([['c6a.4xlarge'], [expect.stringContaining('coming back')]]);
  });
});
