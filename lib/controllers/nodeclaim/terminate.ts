import type { NodeClaim } from '../../model/api/node-claim.ts';
import type { Hint, Interruption } from '../../model/hints.ts';
import { isDeleting, type KubernetesObject } from '../../model/objects/meta.ts';
import { SECOND } from '../../model/values/duration.ts';
import type { Delivery } from '../ports/hints.ts';
import type { Context, Failures } from '../ports/index.ts';
import { backoffMs } from '../shared/backoff.ts';
import { doEach } from '../shared/concurrency.ts';
import { requeue } from '../shared/requeue.ts';
import { reconcileClaims } from './deliveries.ts';
import { interrupt } from './interruptions.ts';
import { claimOfNode } from './lookup.ts';
import { finalizeProvisioner } from './provisioner-deletion.ts';

const MAX_RECHECKS = 3;

type Deletion = Extract<Hint, { kind: 'DeletionRequested' }>;

/** Cordons, drains and deletes nodes: when a Provisioner, NodeClaim or Node is deleted, and on interruptions. */
export async function terminate(context: Context, deliveries: Delivery<Hint | Interruption>[]): Promise<Failures> {
  const { failures, released } = await reconcileClaims(context, 'terminate', deliveries, async (message) => {
    if (message.kind === 'Interruption') return interrupt(context, message);
    if (message.kind === 'DeletionRequested') return [await followDeletion(context, message)];
    return message.kind === 'TerminationDue' ? [await context.cluster.get('NodeClaim', { name: message.claim })] : [];
  });
  // A provisioner that is being deleted may have been waiting for these.
  await doEach(new Set(released.map(({ spec }) => spec.provisioner)), (name) => finalizeProvisioner(context, name));
  return failures;
}

async function followDeletion(context: Context, hint: Deletion): Promise<NodeClaim | undefined> {
  const { cluster } = context;
  const { resource, name } = hint;
  if (resource === 'Provisioner') {
    if ((await finalizeProvisioner(context, name)) === 'Active') await recheckLater(context, hint);
    return undefined;
  }
  if (resource === 'NodeClaim') return ifDeleting(context, hint, await cluster.get('NodeClaim', { name }));
  const node = await ifDeleting(context, hint, await cluster.get('Node', { name }));
  return node && claimOfNode(context, node);
}

async function ifDeleting<T extends KubernetesObject>(
  context: Context,
  hint: Deletion,
  object?: T,
): Promise<T | undefined> {
  if (!object || isDeleting(object)) return object;
  await recheckLater(context, hint);
  return undefined;
}

/** The webhook fires before a deletion is stored, and also for one that then fails. */
async function recheckLater(context: Context, { looks = 0, ...hint }: Deletion): Promise<void> {
  if (looks < MAX_RECHECKS) await requeue(context, { ...hint, looks: looks + 1 }, backoffMs(looks, SECOND));
}
