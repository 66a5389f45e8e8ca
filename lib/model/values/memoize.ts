import { getOrCreate } from './collections.ts';

/** Computes a result once for each object, which must never change. The result is kept for as long as the object is. */
export function memoize<T extends object, Result>(compute: (object: T) => Result): (object: T) => Result {
  const results = new WeakMap<T, Result>();
  return (object) => getOrCreate(results, object, () => compute(object));
}
