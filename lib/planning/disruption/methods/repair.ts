import { conditionOf } from '../../../model/objects/meta.ts';
import { durationMs } from '../../../model/values/duration.ts';
import type { ClusterNode } from '../../cluster/nodes.ts';
import { isNotReady } from '../rules/budgets.ts';
import type { Blocker } from '../rules/move.ts';
import type { DisruptionMethod } from './method.ts';
import { causeOf } from './plan-builder.ts';

/** With more of the nodes NotReady than this, the fault is unlikely to lie with the nodes. */
const MOST_UNHEALTHY_PERCENT = 20;

/** Removes nodes that have been NotReady for `repairAfter`. Their pods then get new nodes like any pending pods. */
export const repair: DisruptionMethod = {
  reason: 'Unhealthy',
  detector({ spec: { disruption } }, { snapshot }) {
    const { repairAfter } = disruption;
    return (clusterNode) => {
      const { node } = clusterNode;
      const since = node && isNotReady(clusterNode) && conditionOf(node, 'Ready')?.lastTransitionTime;
      const isDue = since && snapshot.now - Date.parse(since) >= durationMs(repairAfter);
      return isDue ? `It has been NotReady for over ${repairAfter}.` : undefined;
    };
  },
  addMoves(plan, candidates) {
    for (const candidate of candidates) {
      const blocker = tooManyNotReady(plan.input.nodes, candidate.owner.metadata.name);
      if (blocker) plan.block(candidate, 'Unhealthy', blocker);
      else plan.addMove([candidate], causeOf(candidate));
    }
  },
};

/** A single NotReady node is always repaired, however few nodes there are. */
function tooManyNotReady(nodes: readonly ClusterNode[], provisioner: string): Blocker | undefined {
  const joined = nodes.filter(({ node, state }) => node && state !== 'InFlight');
  const scopes = [
    { nodes: joined.filter((node) => node.provisioner === provisioner), of: `provisioner ${provisioner}` },
    { nodes: joined, of: 'the cluster' },
  ];
  for (const { nodes, of } of scopes) {
    const unhealthy = nodes.filter(isNotReady).length;
    if (unhealthy <= 1 || unhealthy * 100 <= nodes.length * MOST_UNHEALTHY_PERCENT) continue;
    const message = `${unhealthy} of the ${nodes.length} nodes of ${of} are NotReady. Above ${MOST_UNHEALTHY_PERCENT}%, none is repaired.`;
    return { code: 'NotReady', message };
  }
  return undefined;
}
