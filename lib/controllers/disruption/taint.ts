import type { NodeClaim } from '../../model/api/node-claim.ts';
import { isDeleting } from '../../model/objects/meta.ts';
import { hasLeavingTaint, withoutLeavingTaints } from '../../model/taints.ts';
import { SECOND } from '../../model/values/duration.ts';
import { MOVE_TAINT } from '../../model/values/names.ts';
import { nodeFinder } from '../nodeclaim/lookup.ts';
import type { Context } from '../ports/index.ts';
import { preconditionsOf, retryOnConflict } from '../shared/writes.ts';

/* A move taints its nodes and does not cordon them, so rolling it back can never lift somebody else's cordon. */

/** A scheduler that has not yet seen a taint can still bind a pod. */
export const LATE_BINDING_MS = SECOND;

export function taint(context: Context, claim: NodeClaim): Promise<void> {
  return retryOnConflict(async () => {
    const node = await nodeFinder(context).of(claim);
    if (!node || hasLeavingTaint(node.spec.taints)) return;
    const taints = [...(node.spec.taints ?? []), MOVE_TAINT];
    await context.cluster.patch('Node', node.metadata, { metadata: preconditionsOf(node), spec: { taints } });
  });
}

/** Leaves the taint if the claim has been deleted meanwhile, since it is then the drain's. Returns whether it lifted it. */
export function untaint(context: Context, claim: NodeClaim): Promise<boolean> {
  const { cluster } = context;
  return retryOnConflict(async () => {
    const node = await nodeFinder(context).of(claim);
    if (!node || !hasLeavingTaint(node.spec.taints)) return false;
    const latest = await cluster.get('NodeClaim', claim.metadata);
    if (!latest || isDeleting(latest)) return false;
    const taints = withoutLeavingTaints(node.spec.taints);
    await cluster.patch('Node', node.metadata, { metadata: preconditionsOf(node), spec: { taints } });
    return true;
  });
}
