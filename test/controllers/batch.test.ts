import { expect, test } from 'vitest';
import { awaitBatch } from '../../lib/controllers/provisioning/batch.ts';
import { pendingPodsOf } from '../../lib/controllers/shared/pending-pods.ts';
import type { Pod } from '../../lib/model/objects/pod.ts';
import { SECOND } from '../../lib/model/values/duration.ts';
import { VirtualClock } from '../../sandbox/time/virtual-clock.ts';
import { pod } from '../support/builders.ts';

const UNSCHEDULABLE = { conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }] };
const untried = (name: string, cpu = '1') => pod({ name, requests: { cpu } });
const marked = (name: string, cpu = '1'): Pod => ({ ...untried(name, cpu), status: UNSCHEDULABLE });
const markedOnes = (count: number) => Array.from({ length: count }, (_, index) => marked(`web-${index}`));

test.each<[string, (ms: number) => Pod[], string[], number]>([
  ['a set that does not grow closes after the idle time', () => markedOnes(3), [], 1000],
  ['each new pod keeps it open', (ms) => markedOnes(1 + Math.min(Math.floor(ms / 500), 4)), [], 3000],
  ['but not past the longest time', (ms) => markedOnes(1 + Math.floor(ms / 500)), [], 10_000],
  ['a pod that a hint named is waited for', (ms) => [ms < 2000 ? untried('a') : marked('a')], ['default/a'], 3000],
  ['another that is untried is not', () => [marked('a'), untried('b', '2')], [], 1000],
])('%s', async (_, podsAt, expected, closesAt) => {
  const clock = new VirtualClock(0);
  const window = { openedAt: 0, settings: { idle: '1s', max: '10s' }, expected: new Set(expected) };
  await clock.finish(
    awaitBatch(clock, () => podsAt(clock.now()), window),
    60 * SECOND,
  );
  expect(clock.now()).toBe(closesAt);
});

test('an untried pod wants a node once a pod of its shape has failed', () => {
  const gated = { ...untried('gated'), spec: { ...untried('gated').spec, schedulingGates: [{ name: 'wait' }] } };
  const bound = pod({ nodeName: 'somewhere', requests: { cpu: '1' } });
  const demand = pendingPodsOf([marked('failed'), untried('twin'), untried('larger', '2'), gated, bound]);
  expect(demand.provisionable.map(({ metadata }) => metadata.name)).toEqual(['failed', 'twin']);
  expect(demand.untried.map(({ metadata }) => metadata.name)).toEqual(['larger']);
});
