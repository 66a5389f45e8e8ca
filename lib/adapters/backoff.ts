/** Exponential back-off: the delay after a number of failures in a row, which is `firstMs` after the first. */
export function backoffMs(failures: number, firstMs: number, factor = 2): number {
  return firstMs * factor ** (failures - 1);
}
