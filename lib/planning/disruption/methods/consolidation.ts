import { chunks } from '../../../model/values/collections.ts';
import { plural } from '../../../model/values/text.ts';
import type { Removal } from '../simulation/cluster-simulation.ts';
import { ConsolidationEvaluator, type Proposal } from './consolidation-evaluator.ts';
import { byWaste, groupsOf, rotated } from './consolidation-order.ts';
import { blockerOfPolicy } from './consolidation-policy.ts';
import { isAboutToGoEmpty } from './empty.ts';
import type { Candidate, DisruptionMethod } from './method.ts';
import { nextPayback } from './payback.ts';
import { type DisruptionPlanBuilder, NOT_EXAMINED } from './plan-builder.ts';
import { typesOf } from './savings.ts';

/** The shares of the remaining work that may go to single nodes and to groups. The rest confirms what they found. */
const WORK_SHARE = { singles: 0.45, groups: 0.25 };

/**
 * Moves pods to other nodes, to cheaper new ones or to both, as `solve` decides. It tries nodes alone and in groups, and
 * makes the moves that save most for each evicted pod.
 */
export const consolidation: DisruptionMethod = {
  reason: 'Underutilized',
  addMoves(plan, candidates) {
    const movable = candidates.filter((candidate) => isEligible(plan, candidate) && mayMove(plan, candidate));
    if (movable.length === 0) return;
    const ranked = byWaste(plan, movable);
    // Pods go first to the nodes that are least likely to leave next.
    const rank = new Map(ranked.map(({ name }, i) => [name, ranked.length - i]));
    const emptying = new Set(candidates.filter((it) => isAboutToGoEmpty(plan, it)).map(({ name }) => name));
    for (const name of emptying) rank.set(name, ranked.length + 1);
    const hosts = plan.hosts().sort((a, b) => (rank.get(a) ?? 0) - (rank.get(b) ?? 0));
    plan.simulation.keepingSlack(hosts, () =>
      consolidate(plan, ranked, new ConsolidationEvaluator(plan, hosts, emptying)),
    );
  },
};

function consolidate(
  plan: DisruptionPlanBuilder,
  ranked: readonly Candidate[],
  evaluator: ConsolidationEvaluator,
): void {
  // The sort is stable. Of two that save alike, the smaller was found first and stays first.
  const proposals = search(plan, evaluator, ranked).sort((a, b) => b.savingPerEviction - a.savingPerEviction);
  recordPaybacks(plan, ranked, proposals);
  for (const { leaving } of proposals.filter(({ tooRecent }) => !tooRecent)) {
    const isStillPossible = leaving.every((it) => !plan.isInMove(it) && mayMove(plan, it));
    const removal = isStillPossible && plan.workLeft > 0 && evaluator.confirm(leaving);
    if (removal) plan.addMove(leaving, { reason: 'Underutilized', message: describe(removal) }, removal);
  }
  for (const candidate of ranked) {
    const isUnexplained = !plan.isInMove(candidate) && !plan.blockerOf(candidate, 'Underutilized');
    if (isUnexplained && mayMove(plan, candidate)) plan.block(candidate, 'Underutilized', NOT_EXAMINED);
  }
}

/** An empty node that is kept for headroom may still be replaced by a cheaper one. */
function isEligible(plan: DisruptionPlanBuilder, candidate: Candidate): boolean {
  const { workloadPods, owner, due } = candidate;
  if (due && plan.blockerOf(candidate, due.reason)?.code === 'RolloutHalted') return false;
  if (workloadPods.length === 0) {
    const holdsHeadroom = plan.blockerOf(candidate, 'Empty')?.code === 'Headroom';
    return holdsHeadroom && owner.spec.disruption.consolidationPolicy !== 'WhenEmpty';
  }
  const blocker = blockerOfPolicy(plan, candidate);
  if (blocker) plan.block(candidate, 'Underutilized', blocker);
  return !blocker;
}

/** Whether a node may move after the moves so far. If not, its blocker is recorded. */
function mayMove(plan: DisruptionPlanBuilder, candidate: Candidate): boolean {
  const blocker = plan.blockerOfMove(candidate, 'Underutilized');
  // An earlier blocker, such as too small a saving, is more useful to know than that the budget is spent.
  const keepsEarlier = blocker?.code === 'Budget' && plan.blockerOf(candidate, 'Underutilized');
  if (blocker && !keepsEarlier) plan.block(candidate, 'Underutilized', blocker);
  return !blocker;
}

function search(
  plan: DisruptionPlanBuilder,
  evaluator: ConsolidationEvaluator,
  ranked: readonly Candidate[],
): Proposal[] {
  const proposals: Proposal[] = [];
  const workAtStart = plan.workLeft;
  const tryEach = (groups: readonly (readonly Candidate[])[], share: number): void => {
    const workToLeave = plan.workLeft - share * workAtStart;
    for (const group of groups) {
      if (plan.workLeft <= workToLeave) return;
      const proposal = evaluator.propose(group);
      if (proposal) proposals.push(proposal);
    }
  };
  const inOrder = rotated(ranked, plan.input.snapshot.now);
  tryEach(chunks(inOrder, 1), WORK_SHARE.singles);
  tryEach(groupsOf(plan, inOrder, new Set(proposals.flatMap(({ leaving }) => leaving))), WORK_SHARE.groups);
  return proposals;
}

/** Records for each node that was tried how its best proposal stands, so that the next search can go on from there. */
function recordPaybacks(
  plan: DisruptionPlanBuilder,
  ranked: readonly Candidate[],
  proposals: readonly Proposal[],
): void {
  const quickest = new Map<Candidate, Proposal>();
  for (const proposal of proposals.toSorted((a, b) => b.paybackMs - a.paybackMs)) {
    for (const candidate of proposal.leaving) quickest.set(candidate, proposal);
  }
  for (const candidate of ranked) {
    const proposal = quickest.get(candidate);
    if (proposal?.tooRecent) plan.block(candidate, 'Underutilized', proposal.tooRecent);
    if (proposal) {
      const recorded = candidate.claim?.status.payback;
      plan.paybacks.set(candidate.name, nextPayback(recorded, proposal.paybackMs, plan.input.snapshot.now));
    } else if (plan.blockerOf(candidate, 'Underutilized')) plan.paybacks.set(candidate.name, undefined);
  }
}

function describe({ leaving, newNodes, placed, keptFree }: Removal): string {
  const subject = leaving.length === 1 ? 'Its pods' : `The pods of these ${leaving.length} nodes`;
  if (newNodes.length === 0) return `${subject} fit on other nodes.`;
  const bought = `${plural(newNodes.length, 'new node')} (${typesOf(newNodes)})`;
  return `${subject} fit on ${placed.length + keptFree.length > 0 ? 'other nodes and ' : ''}${bought} for less.`;
}
