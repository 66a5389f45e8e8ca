import type { ObjectOf } from '../../model/kinds.ts';
import { type Owners, wantsReplicas } from '../../model/owners.ts';
import { ClusterError } from '../ports/cluster.ts';
import type { Store } from './documents.ts';
import { listAll } from './listing.ts';

/** A kind that may not be read is left out, so its pods' owners are unknown. */
export async function readOwners(store: Store): Promise<Owners> {
  const [replicaSets, deployments, statefulSets] = await Promise.all([
    listIfAllowed(store, 'ReplicaSet'),
    listIfAllowed(store, 'Deployment'),
    listIfAllowed(store, 'StatefulSet'),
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
): Promise<ObjectOf<K>[]> {
  try {
    return await listAll(store, kind);
  } catch (error) {
    if (!(error instanceof ClusterError && error.kind === 'Forbidden')) throw error;
    store.log.warn('May not list a kind of workload, so its pods are taken to come back as they are', { kind });
    return [];
  }
}
