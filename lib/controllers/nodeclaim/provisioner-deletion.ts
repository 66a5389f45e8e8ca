import type { NodeClaim } from '../../model/api/node-claim.ts';
import type { Provisioner } from '../../model/api/provisioner.ts';
import { DEFAULT_SETTINGS } from '../../model/api/settings.ts';
import { isDeleting } from '../../model/objects/meta.ts';
import { SECOND } from '../../model/values/duration.ts';
import { LABEL } from '../../model/values/names.ts';
import { type ClusterNode, clusterNodesOf } from '../../planning/cluster/nodes.ts';
import { allowanceOf, isNotReady } from '../../planning/disruption/rules/budgets.ts';
import type { Context } from '../ports/index.ts';
import { ageMs } from '../shared/age.ts';
import { loadCatalog } from '../shared/catalog.ts';
import { doEach } from '../shared/concurrency.ts';
import { listAll } from '../shared/listing.ts';
import { requeue } from '../shared/requeue.ts';
import { ignoreConflict, releaseFinalizer } from '../shared/writes.ts';
import { removeWithRetry } from './removal.ts';
import { dueHint } from './step.ts';

/** A tool that renames a provisioner may delete the old one a moment before it creates the new. */
const SUCCESSOR_EXPECTED_WITHIN_MS = 10 * SECOND;

/**
 * If a provisioner is deleted, removes its nodes, and its finalizer after the last. While another provisioner exists,
 * the nodes that serve are left to `disrupt`, which replaces them first.
 *
 * Only a deletion that is seen counts. A provisioner that is merely missing, as after a restore, keeps its nodes.
 */
export async function finalizeProvisioner(context: Context, name: string): Promise<'Active' | 'Deleted'> {
  const { cluster } = context;
  const seen = await cluster.get('Provisioner', { name });
  if (!seen || !isDeleting(seen)) return seen ? 'Active' : 'Deleted';
  const { items, unreadable } = await cluster.list('NodeClaim', { labelSelector: `${LABEL.provisioner}=${name}` });
  // Read again after the claims, which could otherwise be those of a new provisioner of the same name.
  const provisioners = await listAll(context, 'Provisioner');
  const provisioner = provisioners.find(({ metadata }) => metadata.name === name);
  if (!provisioner || !isDeleting(provisioner)) return provisioner ? 'Active' : 'Deleted';

  if (items.length + unreadable.length === 0) {
    await ignoreConflict(releaseFinalizer(cluster, 'Provisioner', provisioner));
  }
  const active = items.filter((claim) => !isDeleting(claim));
  if (active.length === 0) return 'Deleted';
  const kept = await keptForNow(context, provisioner, items, !provisioners.every(isDeleting));
  await doEach(
    active.filter((claim) => !kept.some((node) => node.claim === claim)),
    async (claim) => {
      await removeWithRetry(context, claim, { reason: 'ProvisionerDeleted', message: 'Its provisioner was deleted.' });
      await requeue(context, dueHint('terminate', claim));
    },
  );
  return 'Deleted';
}

/**
 * The nodes that are not to be drained now. One that serves nothing is never among them. Under a budget the rest go in the
 * order of their names, so invocations that run side by side choose the same ones.
 */
async function keptForNow(
  context: Context,
  provisioner: Provisioner,
  claims: NodeClaim[],
  isAnotherActive: boolean,
): Promise<ClusterNode[]> {
  const { name, deletionTimestamp } = provisioner.metadata;
  const [nodes, catalog] = await Promise.all([
    listAll(context, 'Node', { labelSelector: `${LABEL.provisioner}=${name}` }),
    loadCatalog(context),
  ]);
  const now = context.clock.now();
  const clusterNodes = clusterNodesOf({ nodes, claims, provisioners: [provisioner] }, catalog, DEFAULT_SETTINGS);
  const open = clusterNodes.filter(({ claim }) => claim?.status.phase === 'Open' && !isDeleting(claim));
  const serving = open.filter((member) => member.node && !isNotReady(member));
  if (serving.length === 0) return [];
  if (isAnotherActive) {
    await requeue(context, { kind: 'DisruptionDue' });
    return serving;
  }
  const waitMs = SUCCESSOR_EXPECTED_WITHIN_MS - ageMs(deletionTimestamp, now);
  if (waitMs > 0) {
    await requeue(context, { kind: 'DeletionRequested', resource: 'Provisioner', name }, waitMs);
    return serving;
  }
  if (provisioner.spec.deletionPolicy === 'Drain') return [];
  const allowed = allowanceOf(provisioner, clusterNodes, undefined, now).nodes;
  const chosen = serving.filter(({ state }) => state === 'Open').slice(0, allowed);
  return serving.filter((member) => !chosen.includes(member));
}
