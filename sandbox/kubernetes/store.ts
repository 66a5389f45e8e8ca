import type { Ref } from '../../lib/controllers/ports/cluster.ts';
import { KINDS, type Kind, type ObjectOf } from '../../lib/model/kinds.ts';
import { getOrCreate } from '../../lib/model/values/collections.ts';

/** One write. With no `before` the object is new, and with no `after` it is gone. */
export type StoreChange = { [K in Kind]: { kind: K; before?: ObjectOf<K>; after?: ObjectOf<K> } }[Kind];

/** What etcd is to a real cluster. Objects are frozen, so that readers share them without copies. */
export class ObjectStore {
  readonly #objects = new Map<Kind, Map<string, unknown>>();
  readonly #listeners = new Set<(change: StoreChange) => void>();
  #resourceVersion = 0;

  find<K extends Kind>(kind: K, ref: Ref): ObjectOf<K> | undefined {
    return this.#table(kind).get(storageKey(kind, ref));
  }

  /** Oldest first. */
  all<K extends Kind>(kind: K): ObjectOf<K>[] {
    return [...this.#table(kind).values()];
  }

  /** Calls `listener` right after each write, until the function returned is called. */
  subscribe(listener: (change: StoreChange) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Stores an object under a new version, past all validation and admission. */
  put<K extends Kind>(kind: K, object: ObjectOf<K>): ObjectOf<K> {
    const before = this.find(kind, object.metadata);
    const resourceVersion = String(++this.#resourceVersion);
    // Not spread: V8 gives each frozen copy made that way a hidden class of its own, which slows every reader.
    const metadata = Object.assign({}, object.metadata, { resourceVersion });
    const after = freeze(Object.assign({}, object, { metadata }));
    this.#table(kind).set(storageKey(kind, object.metadata), after);
    this.#notify({ kind, before, after } as StoreChange);
    return after;
  }

  remove(kind: Kind, ref: Ref): void {
    const before = this.find(kind, ref);
    if (this.#table(kind).delete(storageKey(kind, ref))) this.#notify({ kind, before } as StoreChange);
  }

  #table<K extends Kind>(kind: K): Map<string, ObjectOf<K>> {
    return getOrCreate(this.#objects, kind, () => new Map()) as Map<string, ObjectOf<K>>;
  }

  #notify(change: StoreChange): void {
    for (const listener of this.#listeners) listener(change);
  }
}

export function storageKey(kind: Kind, { name, namespace }: Ref): string {
  return KINDS[kind].namespaced ? `${namespace || 'default'}/${name}` : name;
}

export function freeze<T>(value: T): T {
  if (typeof value !== 'object' || value === null || Object.isFrozen(value)) return value;
  for (const key in value) freeze(value[key]);
  return Object.freeze(value);
}
