import type { Blocker } from '../rules/move.ts';
import { blockerOfPolicy } from './consolidation-policy.ts';
import type { Candidate, DisruptionMethod } from './method.ts';
import { blockerOfRemoval } from './plan-builder.ts';

/** Removes the nodes that run nothing but DaemonSets, the dearest first. */
export const empty: DisruptionMethod = {
  reason: 'Empty',
  addMoves(plan, candidates) {
    const { snapshot, pricer } = plan.input;
    const hosts = plan.hosts();
    const dearestFirst = candidates
      .filter(({ workloadPods }) => workloadPods.length === 0)
      .sort((a, b) => pricer.ofNode(b).pricePerHour - pricer.ofNode(a).pricePerHour);
    const tryToRemove = (candidate: Candidate): Blocker | undefined => {
      const blocker = blockerOfPolicy(candidate, snapshot.now) ?? plan.blockerOfMove(candidate, 'Empty');
      if (blocker) return blocker;
      const removal = plan.simulation.simulateRemoval([candidate.name], hosts);
      if (removal.newNodes.length > 0 || blockerOfRemoval(removal)) {
        return { code: 'Headroom', message: 'It holds headroom.' };
      }
      plan.addMove([candidate], { reason: 'Empty', message: 'It has no pods but those of DaemonSets.' }, removal);
      return undefined;
    };
    for (const candidate of dearestFirst) {
      const blocker = tryToRemove(candidate);
      if (blocker) plan.block(candidate, 'Empty', blocker);
    }
  },
};
