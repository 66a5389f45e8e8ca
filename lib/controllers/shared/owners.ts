import type { ObjectOf } from '../../model/kinds.ts';
import type { ResourceQuota } from '../../model/objects/core.ts';
import { type Owners, wantsReplicas } from '../../model/owners.ts';
import type { ReplicaOwner } from '../../model/replicas.ts';
import { ClusterError, type Query } from '../ports/cluster.ts';
import type { Store } from './documents.ts';
import { listAll } from './listing.ts';

/** A kind that may not be read is left out, so its pods' owners are unknown. */
export async function readOwners(store: Store, query?: Query): Promise<Owners> {
  const [replicaSets, deployments, statefulSets] = await Promise.all([
    listIfAllowed(store, 'ReplicaSet', query),
    listIfAllowed(store, 'Deployment', query),
    listIfAllowed(store, 'StatefulSet', query),
  ]);
  // Most ReplicaSets are old revisions. A StatefulSet that wants no replicas shows that its last pods will not return.
  return {
    replicaSets: replicaSets.filter(wantsReplicas),
    deployments: deployments.filter(wantsReplicas),
    statefulSets,
  };
}

async function listIfAllowed<K extends 'ReplicaSet' | 'Deployment' | 'StatefulSet'>(
  store: Store,
  kind: K,
  query: Query | undefined,
): Promise<ObjectOf<K>[]> {
  try {
    return await listAll(store, kind, query);
  } catch (error) {
    if (!isForbidden(error)) throw error;
    store.log.warn('May not list a kind of workload, so its pods are taken to come back as they are', { kind });
    return [];
  }
}

/** A controller's `replicas`. Undefined if it is gone, may not be read, or is of a kind that Dovetail does not know. */
export async function readWantedReplicas(
  { cluster }: Store,
  { kind, namespace, name }: ReplicaOwner,
): Promise<number | undefined> {
  if (kind !== 'Deployment' && kind !== 'ReplicaSet' && kind !== 'StatefulSet') return undefined;
  try {
    return (await cluster.get(kind, { namespace, name }))?.spec.replicas;
  } catch (error) {
    if (isForbidden(error)) return undefined;
    throw error;
  }
}

/** None, if they may not be read. A surge that a quota then refuses is called off. */
export async function readQuotas(store: Store, query?: Query): Promise<ResourceQuota[]> {
  try {
    return await listAll(store, 'ResourceQuota', query);
  } catch (error) {
    if (isForbidden(error)) return [];
    throw error;
  }
}

function isForbidden(error: unknown): boolean {
  return error instanceof ClusterError && error.kind === 'Forbidden';
}
