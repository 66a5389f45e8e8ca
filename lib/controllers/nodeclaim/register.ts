import type { NodeClaim } from '../../model/api/node-claim.ts';
import type { Hint } from '../../model/hints.ts';
import { isDeleting } from '../../model/objects/meta.ts';
import type { Delivery } from '../ports/hints.ts';
import type { Context, Failures } from '../ports/index.ts';
import { reconcileClaims } from './deliveries.ts';
import { claimOfNode } from './lookup.ts';

/** A webhook fires before its object is stored. This is nearly always long enough, and each claim also polls for its Node. */
const STORED_WITHIN_MS = 200;

/** Joins new Nodes to their claims, steers their pods and opens them. */
export async function register(context: Context, deliveries: Delivery<Hint>[]): Promise<Failures> {
  const changedAt = deliveries.filter(({ message }) => message.kind === 'NodeChanged').map(({ sentAt }) => sentAt);
  const earlyByMs = Math.max(...changedAt) + STORED_WITHIN_MS - context.clock.now();
  if (earlyByMs > 0) await context.clock.sleep(Math.min(earlyByMs, STORED_WITHIN_MS));

  const { failures } = await reconcileClaims(context, 'register', deliveries, async (hint) => {
    if (hint.kind === 'RegistrationDue') return [await context.cluster.get('NodeClaim', { name: hint.claim })];
    return hint.kind === 'NodeChanged' ? [await claimOfNodeName(context, hint.node, hint.isNew)] : [];
  });
  return failures;
}

async function claimOfNodeName(context: Context, name: string, isNew = false): Promise<NodeClaim | undefined> {
  const node = await context.cluster.get('Node', { name });
  if (!node) return undefined;
  const claim = await claimOfNode(context, node);
  if (isNew && (!claim || isDeleting(claim))) {
    // Either its kubelet came before the launch was recorded, or the name belongs to an earlier instance.
    context.log.debug('Node already exists', { node: name, providerID: node.spec.providerID });
  }
  return claim;
}
