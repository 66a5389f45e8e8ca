import type { NodeClaim } from '../../model/api/node-claim.ts';
import type { Provisioner } from '../../model/api/provisioner.ts';
import { DEFAULT_SETTINGS } from '../../model/api/settings.ts';
import { isDeleting } from '../../model/objects/meta.ts';
import { LABEL } from '../../model/values/names.ts';
import { clusterNodesOf } from '../../planning/cluster/nodes.ts';
import { allowanceOf, isNotReady } from '../../planning/disruption/rules/budgets.ts';
import type { Context } from '../ports/index.ts';
import { loadCatalog } from '../shared/catalog.ts';
import { doEach } from '../shared/concurrency.ts';
import { listAll } from '../shared/listing.ts';
import { requeue } from '../shared/requeue.ts';
import { ignoreConflict, releaseFinalizer } from '../shared/writes.ts';
import { removeWithRetry } from './removal.ts';
import { dueHint } from './step.ts';

/** If a provisioner is deleted, removes its nodes, and its finalizer after the last. */
export async function finalizeProvisioner(context: Context, name: string): Promise<'Active' | 'Deleted'> {
  const { cluster } = context;
  if (isActive(await cluster.get('Provisioner', { name }))) return 'Active';
  const { items, unreadable } = await cluster.list('NodeClaim', { labelSelector: `${LABEL.provisioner}=${name}` });
  // Read again after the claims, which could otherwise be those of a new provisioner of the same name.
  const provisioner = await cluster.get('Provisioner', { name });
  if (isActive(provisioner)) return 'Active';

  const active = items.filter((claim) => !isDeleting(claim));
  const isBudgeted = provisioner?.spec.deletionPolicy === 'Budgeted' && active.length > 0;
  await doEach(isBudgeted ? await withinBudget(context, provisioner, items) : active, async (claim) => {
    await removeWithRetry(context, claim, { reason: 'ProvisionerDeleted', message: 'Its provisioner was deleted.' });
    await requeue(context, dueHint('terminate', claim));
  });
  if (provisioner && items.length + unreadable.length === 0) {
    await ignoreConflict(releaseFinalizer(cluster, 'Provisioner', provisioner));
  }
  return 'Deleted';
}

function isActive(provisioner: Provisioner | undefined): boolean {
  return provisioner !== undefined && !isDeleting(provisioner);
}

/**
 * The claims that may go now. A node that serves nothing needs no budget. The rest go in the order of their names, so
 * invocations that run side by side choose the same ones.
 */
async function withinBudget(context: Context, provisioner: Provisioner, claims: NodeClaim[]): Promise<NodeClaim[]> {
  const [nodes, catalog] = await Promise.all([
    listAll(context, 'Node', { labelSelector: `${LABEL.provisioner}=${provisioner.metadata.name}` }),
    loadCatalog(context),
  ]);
  const clusterNodes = clusterNodesOf({ nodes, claims, provisioners: [provisioner] }, catalog, DEFAULT_SETTINGS);
  const allowed = allowanceOf(provisioner, clusterNodes, undefined, context.clock.now()).nodes;
  const serving = clusterNodes.filter(({ claim }) => claim?.status.phase === 'Open' && !isDeleting(claim));
  const healthy = serving.filter((member) => member.node && !isNotReady(member));
  const chosen = healthy.filter(({ state }) => state === 'Open').slice(0, allowed);
  const kept = new Set(healthy.filter((member) => !chosen.includes(member)).map(({ claim }) => claim));
  return claims.filter((claim) => !isDeleting(claim) && !kept.has(claim));
}
