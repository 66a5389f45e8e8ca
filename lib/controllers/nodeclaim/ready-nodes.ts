import type { NodeClaim } from '../../model/api/node-claim.ts';
import type { Node } from '../../model/objects/node.ts';
import { LABEL } from '../../model/values/names.ts';
import type { Context } from '../ports/index.ts';
import { listAll } from '../shared/listing.ts';
import { nodeFinder } from './lookup.ts';
import {
  groupOf,
  hasSeveralWorkloads,
  isLargeBatch,
  membersToOpen,
  needsOtherNodes,
  waitingSince,
  wouldGatherPods,
} from './opening-group.ts';
import { isUnopened } from './predicates.ts';
import { updateStatus } from './reconciler.ts';
import { nextStep } from './state.ts';
import { listAwaiting, podsAwaiting } from './steering/planned-pods.ts';
import type { Opening } from './steering/steer.ts';
import type { StepResult } from './step.ts';

/** The nodes to open now that this one is ready: itself alone, or with its group. Or else how long it is to wait. */
export async function nodesReadyToOpen(
  context: Context,
  claim: NodeClaim,
  node: Node,
): Promise<Opening[] | StepResult> {
  if (waitingSince(claim) !== undefined) return readyGroupMembers(context, claim);
  const unopened = (await readGroup(context, claim)).filter(isUnopened);
  if (unopened.length <= 1) return [{ claim, node, pods: await podsAwaiting(context, claim) }];
  if (!isLargeBatch(unopened)) {
    const pods = await podsAwaiting(context, claim);
    // Of a single workload there may be thousands of pods, and this node's own stand for all.
    const examples = hasSeveralWorkloads(unopened) ? unopened.flatMap(await listAwaiting(context)) : pods;
    if (!pods.some(needsOtherNodes) && !wouldGatherPods(claim, node, unopened, examples))
      return [{ claim, node, pods }];
  }
  return { claim: await updateStatus(context, claim, { type: 'GroupAwaited' }) };
}

async function readyGroupMembers(context: Context, claim: NodeClaim): Promise<Opening[] | StepResult> {
  const members = membersToOpen(claim, await readGroup(context, claim), context.clock.now());
  if (!Array.isArray(members)) return { claim, waitMs: members.waitMs };
  const nodes = nodeFinder(context);
  const [podsOf, found] = await Promise.all([
    listAwaiting(context),
    Promise.all(members.map((claim) => nodes.of(claim))),
  ]);
  return members.flatMap((claim, i) => {
    const step = nextStep(claim, found[i], 'Unknown', context.clock.now());
    return step.action === 'Open' ? { claim, node: step.node, pods: podsOf(claim) } : [];
  });
}

async function readGroup(context: Context, claim: NodeClaim): Promise<NodeClaim[]> {
  const group = groupOf(claim);
  return group ? listAll(context, 'NodeClaim', { labelSelector: `${LABEL.openingGroup}=${group}` }) : [];
}
