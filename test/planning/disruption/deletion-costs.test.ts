import { describe, expect, it } from 'vitest';
import { HOUR } from '../../../lib/model/values/duration.ts';
import {
  DELETION_COST,
  deletionCostChanges,
  OWN_DELETION_COST,
} from '../../../lib/planning/disruption/rules/deletion-costs.ts';
import { planningInput } from '../../../lib/planning/input.ts';
import { ownedBy } from '../support/world.ts';
import { clusterOf, pool, replicas, running } from './support.ts';

const annotated = (annotations) => ({ metadata: { annotations } });

/** Nodes `n0`, `n1` and so on, each an hour newer than the last, with two replicas of `web` each. */
const nodesIn = (zones, podOptions = {}) =>
  [...zones].map((zone, i) =>
    running(`n${i}`, 'c.4', replicas(2, '1', podOptions[i]), { zone: `zone-${zone}`, ageMs: (9 - i) * HOUR }),
  );
const changesIn = (nodes, world?) => deletionCostChanges(planningInput(...clusterOf(nodes, world)));

/** The nodes of the pods, in the order in which a ReplicaSet deletes them. */
function scaleDownOrder(nodes) {
  const costs = new Map(changesIn(nodes).map(({ pod, cost }) => [pod, Number(cost)]));
  const pods = nodes.flatMap(({ pods }) => pods).sort((a, b) => (costs.get(a) ?? 0) - (costs.get(b) ?? 0));
  return pods.map(({ spec }) => spec.nodeName).join(' ');
}

describe('deletion costs', () => {
  it.each([
    ['empty the newest nodes first, and leave replicas on two nodes', 'aaaa', 'n3 n3 n2 n2 n0 n1 n0 n1'],
    ['leave a replica in each zone to the end', 'aabac', 'n3 n3 n1 n1 n0 n2 n4 n0 n2 n4'],
  ])('%s', (_, zones, order) => {
    expect(scaleDownOrder(nodesIn(zones))).toBe(order);
  });

  it('are valid 32-bit integers', () => {
    for (const { cost } of changesIn(nodesIn('aaaa'))) expect(cost).toBe(String(Number(cost) | 0));
  });

  it('are written once', () => {
    const nodes = nodesIn('aaaa');
    const changes = changesIn(nodes);
    for (const { pod, cost } of changes) {
      pod.metadata = { ...pod.metadata, annotations: { [DELETION_COST]: cost, [OWN_DELETION_COST]: cost } };
    }
    expect([changes.length, changesIn(nodes)]).toEqual([6, []]);
  });

  it.each([
    ['a workload on few nodes', nodesIn('abc'), {}],
    ['a workload on which the user sets one', nodesIn('aaaa', { 1: annotated({ [DELETION_COST]: '5' }) }), {}],
    ['a StatefulSet', nodesIn('aaaa', Array(4).fill({ metadata: ownedBy('StatefulSet', 'db') })), {}],
    ['any pod with steering Off', nodesIn('aaaa'), { settings: { steering: 'Off' } }],
    [
      'nodes that are never removed',
      nodesIn('aaaa'),
      { provisioners: [pool({ disruption: { consolidateAfter: 'Never' } })] },
    ],
  ])('are not set for %s', (_, nodes, world) => {
    expect(changesIn(nodes, world)).toEqual([]);
  });

  it("are taken off once the user changes one, and the user's stays", () => {
    const nodes = nodesIn('aaaa', {
      2: annotated({ [DELETION_COST]: '-7', [OWN_DELETION_COST]: '-7' }),
      3: annotated({ [DELETION_COST]: '100', [OWN_DELETION_COST]: '-8' }),
    });
    expect(changesIn(nodes)).toEqual(nodes[2].pods.map((pod) => ({ pod, cost: undefined })));
  });
});
