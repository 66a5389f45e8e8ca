import type { Kind, ObjectOf } from '../../model/kinds.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { Listing, Query } from '../ports/cluster.ts';
import type { Log } from '../ports/telemetry.ts';
import { storedBackoffs } from './breaker.ts';
import type { Store } from './documents.ts';
import { readKarpenterPools } from './node-pools.ts';
import { storedObservations } from './observations.ts';
import { storedShortages } from './shortages.ts';

export const UNFINISHED_PODS: Query = { fieldSelector: 'status.phase!=Succeeded,status.phase!=Failed' };
export const UNBOUND_PODS: Query = { fieldSelector: `spec.nodeName=,${UNFINISHED_PODS.fieldSelector}` };

/** A listing's objects. Each that cannot be read is reported, and stops no other. */
export function readable<T>(log: Log, kind: Kind, { items, unreadable }: Listing<T>): T[] {
  for (const { problem, ...ref } of unreadable) log.warn('Skipped an unreadable object', { kind, ...ref, problem });
  return items;
}

export async function listAll<K extends Kind>({ cluster, log }: Store, kind: K, query?: Query): Promise<ObjectOf<K>[]> {
  return readable(log, kind, await cluster.list(kind, query));
}

/** All of a snapshot but the time, the pods and the priorities, which callers come by in their own ways. */
export type Surroundings = Omit<Snapshot, 'now' | 'pods' | 'priorities'>;

export async function readSurroundings(store: Store): Promise<Surroundings> {
  // Claims come first. Read later, a claim could name a Node that the list of nodes does not hold yet.
  // And a claim is marked Failed only after its shortage is stored, so the shortage is sure to be seen too.
  const claims = await listAll(store, 'NodeClaim');
  const rest = await allOf({
    provisioners: listAll(store, 'Provisioner'),
    nodeTemplates: listAll(store, 'NodeTemplate'),
    nodes: listAll(store, 'Node'),
    daemonSets: listAll(store, 'DaemonSet'),
    namespaces: listAll(store, 'Namespace'),
    csiNodes: listAll(store, 'CSINode'),
    persistentVolumes: listAll(store, 'PersistentVolume'),
    persistentVolumeClaims: listAll(store, 'PersistentVolumeClaim'),
    storageClasses: listAll(store, 'StorageClass'),
    podDisruptionBudgets: listAll(store, 'PodDisruptionBudget'),
    karpenterPools: readKarpenterPools(store),
    shortages: storedShortages.read(store).then((stored) => stored ?? []),
    backoffs: storedBackoffs.read(store).then((stored) => stored ?? []),
    observations: storedObservations.read(store).then((stored) => stored ?? []),
  });
  return { claims, ...rest };
}

async function allOf<T extends object>(reads: { [Name in keyof T]: Promise<T[Name]> }): Promise<T> {
  const entries = Object.entries(reads).map(async ([name, read]) => [name, await read] as const);
  return Object.fromEntries(await Promise.all(entries)) as T;
}
