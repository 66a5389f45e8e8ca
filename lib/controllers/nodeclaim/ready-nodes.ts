import type { NodeClaim } from '../../model/api/node-claim.ts';
import type { Node } from '../../model/objects/node.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { LABEL } from '../../model/values/names.ts';
import type { Context } from '../ports/index.ts';
import { listAll } from '../shared/snapshot.ts';
import { withCondition, writeStatus } from '../shared/writes.ts';
import { nodeFinder } from './lookup.ts';
import { nextStep } from './next-step.ts';
import {
  AWAITING_GROUP,
  groupOf,
  isLargeBatch,
  isUnopened,
  membersToOpen,
  needsOtherNodes,
  waitingSince,
} from './opening-group.ts';
import { listAwaiting, podsAwaiting } from './steering/planned-pods.ts';
import type { StepResult } from './step.ts';

/** A node that is ready and still cordoned, with the pods that wait for it. */
export interface Opening {
  claim: NodeClaim;
  node: Node;
  pods: Pod[];
}

/** The nodes to open now that this one is ready: itself alone, or with its group. Or else how long it is to wait. */
export async function nodesReadyToOpen(
  context: Context,
  claim: NodeClaim,
  node: Node,
): Promise<Opening[] | StepResult> {
  if (waitingSince(claim) !== undefined) return readyGroupMembers(context, claim);
  const unopened = (await readGroup(context, claim)).filter(isUnopened);
  if (unopened.length <= 1 || !isLargeBatch(unopened)) {
    const pods = await podsAwaiting(context, claim);
    if (unopened.length <= 1 || !pods.some(needsOtherNodes)) return [{ claim, node, pods }];
  }

  const message = 'Its pods land as planned only if it opens together with the nodes bought with it.';
  const waiting = { type: 'Ready', status: 'False', reason: AWAITING_GROUP, message } as const;
  const conditions = withCondition(claim, waiting, context.clock.now());
  return { claim: await writeStatus(context.cluster, claim, { conditions }) };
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
