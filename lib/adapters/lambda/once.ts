/** Makes a value at the first call and keeps it. A call that throws keeps nothing. */
export function once<T extends object>(make: () => T): () => T {
  let made: T | undefined;
  return () => {
    made ??= make();
    return made;
  };
}
