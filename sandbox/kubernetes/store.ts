import type { Ref } from '../../lib/controllers/ports/cluster.ts';
import { KINDS, type Kind, type ObjectOf } from '../../lib/model/kinds.ts';
import type { KubernetesObject } from '../../lib/model/objects/meta.ts';
import { getOrCreate } from '../../lib/model/values/collections.ts';
import { type IndexKey, Table } from './table.ts';
import { isWorkloadKind, type WorkloadKind, type WorkloadObjects } from './workload-kinds.ts';

type StoredKind = Kind | WorkloadKind;
type StoredObject<K> = K extends WorkloadKind ? WorkloadObjects[K] : K extends Kind ? ObjectOf<K> : never;

/** One write. With no `before` the object is new, and with no `after` it is gone. */
export type StoreChange = {
  [K in StoredKind]: { kind: K; before?: StoredObject<K>; after?: StoredObject<K> };
}[StoredKind];

/** What etcd is to a real cluster. Objects are frozen, so that readers share them without copies. */
export class ObjectStore {
  readonly #tables = new Map<StoredKind, Table<KubernetesObject>>();
  readonly #listeners = new Set<(change: StoreChange) => void>();
  #resourceVersion = 0;

  find<K extends WorkloadKind>(kind: K, ref: Ref): WorkloadObjects[K] | undefined;
  find<K extends Kind>(kind: K, ref: Ref): ObjectOf<K> | undefined;
  find(kind: StoredKind, ref: Ref): KubernetesObject | undefined {
    return this.#table(kind).get(storageKey(kind, ref));
  }

  /** Oldest first. */
  all<K extends WorkloadKind>(kind: K): WorkloadObjects[K][];
  all<K extends Kind>(kind: K): ObjectOf<K>[];
  all(kind: StoredKind): KubernetesObject[] {
    return this.#table(kind).oldestFirst();
  }

  /** In the order of their namespaces and names, as etcd keeps them. */
  sorted<K extends Kind>(kind: K): ObjectOf<K>[] {
    return this.#table(kind).inKeyOrder() as ObjectOf<K>[];
  }

  /** The objects for which `indexKey` gives `value`, found without looking at the others. */
  where<K extends WorkloadKind>(kind: K, indexKey: IndexKey<WorkloadObjects[K]>, value?: string): WorkloadObjects[K][];
  where<K extends Kind>(kind: K, indexKey: IndexKey<ObjectOf<K>>, value?: string): ObjectOf<K>[];
  where(kind: StoredKind, indexKey: IndexKey<never>, value?: string): KubernetesObject[] {
    return this.#table(kind).where(indexKey as IndexKey<KubernetesObject>, value);
  }

  /** Calls `listener` right after each write, until the function returned is called. */
  subscribe(listener: (change: StoreChange) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Stores an object under a new version, past all validation and admission. */
  put<K extends WorkloadKind>(kind: K, object: WorkloadObjects[K]): WorkloadObjects[K];
  put<K extends Kind>(kind: K, object: ObjectOf<K>): ObjectOf<K>;
  put(kind: StoredKind, object: KubernetesObject): KubernetesObject {
    const [table, key] = [this.#table(kind), storageKey(kind, object.metadata)];
    const before = table.get(key);
    const resourceVersion = String(++this.#resourceVersion);
    // Not spread: V8 gives each frozen copy made that way a hidden class of its own, which slows every reader.
    const metadata = Object.assign({}, object.metadata, { resourceVersion });
    const after = freeze(Object.assign({}, object, { metadata }));
    table.set(key, after);
    this.#notify({ kind, before, after } as StoreChange);
    return after;
  }

  remove(kind: StoredKind, ref: Ref): void {
    const [table, key] = [this.#table(kind), storageKey(kind, ref)];
    const before = table.get(key);
    if (!before) return;
    table.delete(key);
    this.#notify({ kind, before } as StoreChange);
  }

  #table(kind: StoredKind): Table<KubernetesObject> {
    return getOrCreate(this.#tables, kind, () => new Table());
  }

  #notify(change: StoreChange): void {
    for (const listener of this.#listeners) listener(change);
  }
}

export function storageKey(kind: StoredKind, { name, namespace }: Ref): string {
  return isWorkloadKind(kind) || KINDS[kind].namespaced ? `${namespace || 'default'}/${name}` : name;
}

export function freeze<T>(value: T): T {
  if (typeof value !== 'object' || value === null || Object.isFrozen(value)) return value;
  for (const key in value) freeze(value[key]);
  return Object.freeze(value);
}
