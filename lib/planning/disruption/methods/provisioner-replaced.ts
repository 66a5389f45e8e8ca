import { isDeleting } from '../../../model/objects/meta.ts';
import { required } from '../../../model/values/assert.ts';
import { HOUR } from '../../../model/values/duration.ts';
import { isMoving } from '../../cluster/nodes.ts';
import { leavingForMs, USUAL_LEAVING_MS } from '../rules/budgets.ts';
import type { Blocker, BlockerCode } from '../rules/move.ts';
import type { Candidate, DisruptionMethod } from './method.ts';
import type { DisruptionPlanBuilder } from './plan-builder.ts';
import { rollOut } from './rollout.ts';

/** How long after a provisioner's deletion its nodes wait for a move to become possible. */
const WAIT_MS = HOUR;
/** These end by themselves, or hold a drain too. */
const WAITED_OUT: readonly BlockerCode[] = ['Paused', 'Budget', 'RunningJob', 'NotExamined'];

/** Moves the pods of a deleted provisioner's nodes to the nodes of others. A node that cannot be moved is drained. */
export const provisionerReplaced: DisruptionMethod = {
  reason: 'ProvisionerReplaced',
  detector(provisioner) {
    const message = isDeleting(provisioner) ? `Its provisioner ${provisioner.metadata.name} was deleted.` : undefined;
    return () => message;
  },
  addMoves: (plan, candidates) => rollOut(plan, candidates, 'ProvisionerReplaced'),
  ifBlocked(plan, candidate, blocker) {
    if (isWorthWaiting(plan, candidate, blocker) || plan.allowance(candidate, 'ProvisionerReplaced').nodes === 0)
      return;
    const message = `Its provisioner was deleted, and it cannot be replaced first. ${blocker.message}`;
    plan.addMove([candidate], { reason: 'ProvisionerDeleted', message });
  },
};

function isWorthWaiting(plan: DisruptionPlanBuilder, { owner }: Candidate, { code }: Blocker): boolean {
  if (WAITED_OUT.includes(code)) return true;
  const deletedAt = required(
    owner.metadata.deletionTimestamp,
    `the deletion time of provisioner ${owner.metadata.name}`,
  );
  if (plan.input.snapshot.now - Date.parse(deletedAt) >= WAIT_MS) return false;
  return code !== 'PodsDoNotFit' || mayFitSoon(plan, owner.metadata.name);
}

/** Whether the pods may lack a node only for now: launches are held up, or nodes that are leaving still use up a limit. */
function mayFitSoon(plan: DisruptionPlanBuilder, provisioner: string): boolean {
  const { nodes, snapshot, settings, offeringCounts } = plan.input;
  const others = snapshot.provisioners
    .filter((each) => !isDeleting(each))
    .map(({ metadata }) => plan.simulation.provisionerNamed(metadata.name));
  // With no other, `terminate` drains the nodes, once it is clear that none is being created.
  if (others.length === 0) return true;
  if (others.some(({ blockedBy }) => blockedBy && blockedBy.code !== 'Asleep')) return true;
  if (offeringCounts.some(({ shortage }) => shortage)) return true;
  const own = nodes.filter((node) => node.provisioner === provisioner);
  // The moves go first in any case, since a drain beside them could take the replicas that they count on.
  const isPlanned = plan.moves.some(
    (move) => move.provisioner === provisioner && move.reason === 'ProvisionerReplaced',
  );
  if (isPlanned || own.some(isMoving)) return true;
  return (
    Object.keys(settings.limits).length > 0 &&
    own.some(
      (node) =>
        plan.isInMove(node) || (node.state === 'Leaving' && leavingForMs(node, snapshot.now) <= USUAL_LEAVING_MS),
    )
  );
}
