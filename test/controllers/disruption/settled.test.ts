import { describe, expect, it } from 'vitest';
import { isSettled, settledAfter } from '../../../lib/controllers/disruption/settled.ts';
import { MINUTE, timestamp } from '../../../lib/model/values/duration.ts';
import { ANNOTATION } from '../../../lib/model/values/names.ts';
import { planDisruption } from '../../../lib/planning/disruption/plan-disruption.ts';
import { DELETION_COST } from '../../../lib/planning/disruption/rules/deletion-costs.ts';
import { planningInput } from '../../../lib/planning/input.ts';
import { clusterOf, pool, replicas, running } from '../../planning/disruption/support.ts';
import { NOW } from '../../planning/support/world.ts';

const nodes = [running('a', 'c.4', replicas(1, '3'))];
const input = planningInput(...clusterOf(nodes));
const settled = settledAfter(planDisruption(input), 0, input);
const withPod = (metadata) => [
  { ...nodes[0], pods: nodes[0].pods.map((pod) => ({ ...pod, metadata: { ...pod.metadata, ...metadata } })) },
];

describe('consolidation is skipped', () => {
  it.each([
    ['while nothing changes', nodes, {}, true],
    ["after Dovetail's own write of a deletion cost", withPod({ annotations: { [DELETION_COST]: '1' } }), {}, true],
    ['not after another annotation', withPod({ annotations: { [ANNOTATION.doNotDisrupt]: 'false' } }), {}, false],
    ['not after a pod has gone', [{ ...nodes[0], pods: [] }], {}, false],
    ['not after a node has come', [...nodes, running('b', 'c.4')], {}, false],
    ['not after a change to the provisioner', nodes, { provisioners: [pool({ weight: 1 })] }, false],
    ['not for more than a quarter of an hour', nodes, { now: NOW + 15 * MINUTE }, false],
  ])('%s', (_, later, world, expected) => {
    expect(isSettled(settled, planningInput(...clusterOf(later, world)))).toBe(expected);
  });

  it.each([
    [0.1, 5, true],
    [0.1, 6, false],
    [1, 14, true],
    [1, 15, false],
  ])("after %d of a pass's work and %d minutes, although the cluster has changed: %s", (work, minutes, expected) => {
    const later = planningInput(...clusterOf([...nodes, running('b', 'c.4')], { now: NOW + minutes * MINUTE }));
    expect(isSettled(settledAfter(planDisruption(input), work, input), later)).toBe(expected);
  });

  it('only until a blocker lapses', () => {
    const blocked = [{ node: 'a', code: 'SavingTooRecent', message: '', until: NOW + MINUTE }];
    expect(settledAfter({ moves: [], blocked }, 0, input)?.until).toBe(timestamp(NOW + MINUTE));
  });

  it.each(['NotExamined', 'Budget'])('never while a node shows %s', (code) => {
    expect(settledAfter({ moves: [], blocked: [{ node: 'a', code, message: '' }] }, 1, input)).toBeUndefined();
  });
});
