import { getOrCreate } from '../../lib/model/values/collections.ts';

/** What an index sorts objects by. The function itself names the index, so it must be the same one at each use. */
export type IndexKey<T> = (object: T) => string | undefined;

type Index<T> = Map<string | undefined, Map<string, T>>;

/** The objects of one kind by their storage keys, with indexes that are built at first use and then kept up. */
export class Table<T> {
  readonly #objects = new Map<string, T>();
  readonly #indexes = new Map<IndexKey<T>, Index<T>>();
  readonly #sortedKeys: string[] = [];
  readonly #sorted: T[] = [];

  get(key: string): T | undefined {
    return this.#objects.get(key);
  }

  oldestFirst(): T[] {
    return [...this.#objects.values()];
  }

  inKeyOrder(): T[] {
    return this.#sorted.slice();
  }

  where(indexKey: IndexKey<T>, value: string | undefined): T[] {
    const index = getOrCreate(this.#indexes, indexKey, () => {
      const built: Index<T> = new Map();
      for (const [key, object] of this.#objects) addTo(built, indexKey(object), key, object);
      return built;
    });
    return [...(index.get(value)?.values() ?? [])];
  }

  set(key: string, object: T): void {
    const before = this.#objects.get(key);
    this.#objects.set(key, object);
    const position = this.#positionOf(key);
    if (before) this.#sorted[position] = object;
    else {
      this.#sortedKeys.splice(position, 0, key);
      this.#sorted.splice(position, 0, object);
    }
    for (const [indexKey, index] of this.#indexes) {
      const value = indexKey(object);
      if (before && indexKey(before) !== value) removeFrom(index, indexKey(before), key);
      addTo(index, value, key, object);
    }
  }

  delete(key: string): void {
    const before = this.#objects.get(key);
    if (!before) return;
    this.#objects.delete(key);
    const position = this.#positionOf(key);
    this.#sortedKeys.splice(position, 1);
    this.#sorted.splice(position, 1);
    for (const [indexKey, index] of this.#indexes) removeFrom(index, indexKey(before), key);
  }

  /** Where the key is, or where it belongs. */
  #positionOf(key: string): number {
    let [low, high] = [0, this.#sortedKeys.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#sortedKeys[middle] as string) < key) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

function addTo<T>(index: Index<T>, value: string | undefined, key: string, object: T): void {
  getOrCreate(index, value, () => new Map<string, T>()).set(key, object);
}

function removeFrom<T>(index: Index<T>, value: string | undefined, key: string): void {
  const members = index.get(value);
  members?.delete(key);
  if (members?.size === 0) index.delete(value);
}
