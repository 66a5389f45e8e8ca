import { expect } from 'vitest';
import { conditionOf } from '../../../lib/model/objects/meta.ts';
import type { Pod } from '../../../lib/model/objects/pod.ts';
import type { PodDisruptionBudget } from '../../../lib/model/objects/workloads.ts';
import { RUN_SECONDS, START_SECONDS, STOP_SECONDS } from '../../../sandbox/kubelet/pod-times.ts';
import { type Cases, QUIET_MS, type World } from './world.ts';

type Spec = PodDisruptionBudget['spec'];

const NEVER_READY = { [START_SECONDS]: 'Infinity' };
const UNPROCESSED = 'is still being processed by the server';

function addBudget({ cluster, namespace }: World, spec: Spec, name = 'web') {
  return cluster.create('PodDisruptionBudget', {
    metadata: { name, namespace },
    spec: { selector: { matchLabels: { app: 'web' } }, ...spec },
  });
}

function untilStatus(world: World, [expectedPods, desiredHealthy, currentHealthy, disruptionsAllowed]: number[]) {
  const status = { observedGeneration: 1, expectedPods, desiredHealthy, currentHealthy, disruptionsAllowed };
  return world.eventually(async () => {
    const { conditions: _, ...found } = (await world.read('PodDisruptionBudget', 'web')).status;
    expect(found).toEqual(status);
  });
}

function addBarePod(
  { cluster, namespace, template }: World,
  name: string,
  ...options: [Record<string, string>?, object?]
) {
  const { metadata, spec } = template('web', ...options);
  return cluster.create('Pod', { metadata: { ...metadata, name, namespace }, spec });
}

async function expectRefusal({ cluster }: World, pod: Pod, cause: string) {
  expect(await cluster.evict(pod)).toEqual({ outcome: 'Refused', message: expect.stringContaining(cause) });
}

/** Over five replicas and a bare pod, all Ready: the expected pods, desired and current healthy, and disruptions allowed. */
const STATUSES: [Spec, number[]][] = [
  [{ minAvailable: 4 }, [6, 4, 6, 2]],
  [{ minAvailable: '50%' }, [5, 3, 6, 3]],
  [{ maxUnavailable: '30%' }, [5, 3, 6, 3]],
  [{ maxUnavailable: 0 }, [5, 5, 6, 1]],
  [{ maxUnavailable: 9, selector: {} }, [5, 0, 6, 6]],
  [{ minAvailable: 1, selector: undefined }, [0, 1, 0, 0]],
  [{}, [0, 0, 6, 0]],
];

export const DISRUPTION_BUDGET_CASES: Cases = {
  async 'a budget rounds percentages up, and expects a bare pod only under a plain minimum'(world) {
    await world.bootNode();
    await world.apply({ name: 'web', template: world.template('web'), replicas: 5 });
    await addBarePod(world, 'bare');
    await world.untilPods('web', Array(6).fill('Ready'));
    for (const [spec, status] of STATUSES) {
      const { metadata } = await addBudget(world, spec);
      await untilStatus(world, status);
      await world.cluster.delete('PodDisruptionBudget', metadata);
    }
  },

  async 'a budget pays for an eviction, and for the next only when a successor is Ready'(world) {
    await world.bootNode();
    const template = world.template('web', { ...NEVER_READY, [STOP_SECONDS]: '600' });
    await world.apply({ name: 'web', template, replicas: 2 });
    const [first, second] = await world.untilPods('web', ['Running', 'Running']);
    for (const pod of [first, second]) await world.makeReady(pod);
    await addBudget(world, { maxUnavailable: 1 });
    await untilStatus(world, [2, 1, 2, 1]);
    expect(await world.cluster.evict(first)).toEqual({ outcome: 'Evicted' });
    await expectRefusal(world, second, 'The disruption budget web needs 1 healthy pods');
    const [evicted, , successor] = await world.untilPods('web', ['Terminating', 'Ready', 'Running']);
    expect(conditionOf(evicted, 'DisruptionTarget')?.reason).toBe('EvictionByEvictionAPI');
    await untilStatus(world, [2, 1, 1, 0]);
    await world.makeReady(successor);
    await untilStatus(world, [2, 1, 2, 1]);
  },

  async 'pending, finished and terminating pods get past any budgets, and a running one under two does not'(world) {
    await world.bootNode();
    await addBarePod(world, 'pending', {}, { schedulerName: 'nobody' });
    await addBarePod(world, 'finished', { [RUN_SECONDS]: '0' });
    await addBarePod(world, 'running');
    const { metadata } = await addBarePod(world, 'stopping', { [STOP_SECONDS]: '600' });
    await world.untilPods('web', ['Pending', 'Succeeded', 'Ready', 'Ready']);
    await world.cluster.delete('Pod', metadata);
    const [running, ...others] = await world.untilPods('web', ['Ready', 'Pending', 'Succeeded', 'Terminating']);
    for (const name of ['web', 'other']) await addBudget(world, { minAvailable: 9 }, name);
    await untilStatus(world, [4, 9, 1, 0]);
    for (const pod of others) expect(await world.cluster.evict(pod)).toEqual({ outcome: 'Evicted' });
    await expectRefusal(world, running, 'more than one PodDisruptionBudget');
  },

  async 'a lone unready replica can be evicted only under AlwaysAllow'(world) {
    await world.bootNode();
    await world.apply({ name: 'web', template: world.template('web', NEVER_READY), replicas: 1 });
    const [unready] = await world.untilPods('web', ['Running']);
    for (const [spec, desired] of [
      [{ minAvailable: 1 }, 1],
      [{ maxUnavailable: 1 }, 0],
    ] as const) {
      const { metadata } = await addBudget(world, spec);
      await untilStatus(world, [1, desired, 0, 0]);
      await expectRefusal(world, unready, `needs ${desired} healthy pods and has 0 currently`);
      await world.cluster.delete('PodDisruptionBudget', metadata);
    }
    await addBudget(world, { minAvailable: 1, unhealthyPodEvictionPolicy: 'AlwaysAllow' });
    expect(await world.cluster.evict(unready)).toEqual({ outcome: 'Evicted' });
  },

  async 'a budget over a DaemonSet works only with a plain minimum'(world) {
    await world.bootNode();
    const spec = { selector: { matchLabels: { app: 'web' } }, template: world.template('web') };
    await world.cluster.create('DaemonSet', { metadata: { name: 'web', namespace: world.namespace }, spec });
    const [daemon] = await world.untilPods('web', ['Ready']);
    const { metadata } = await addBudget(world, { maxUnavailable: 1 });
    await world.pass(QUIET_MS);
    await expectRefusal(world, daemon, UNPROCESSED);
    await world.cluster.delete('PodDisruptionBudget', metadata);
    await addBudget(world, { minAvailable: 0 });
    await untilStatus(world, [1, 0, 1, 1]);
    expect(await world.cluster.evict(daemon)).toEqual({ outcome: 'Evicted' });
  },

  async 'a percentage over a Job allows nothing'(world) {
    await world.bootNode();
    await world.apply({ kind: 'Job', name: 'web', template: world.template('web') });
    const [pod] = await world.untilPods('web', ['Ready']);
    await addBudget(world, { minAvailable: '0%' });
    await world.pass(QUIET_MS);
    await expectRefusal(world, pod, UNPROCESSED);
  },

  async 'maxUnavailable over bare pods allows nothing'(world) {
    await world.bootNode();
    await addBarePod(world, 'bare');
    const [pod] = await world.untilPods('web', ['Ready']);
    await addBudget(world, { maxUnavailable: 1 });
    await untilStatus(world, [0, 0, 1, 0]);
    await expectRefusal(world, pod, 'needs 0 healthy pods and has 1 currently');
  },
};
