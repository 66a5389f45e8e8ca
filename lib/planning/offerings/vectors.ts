/** Amounts in an agreed order: that of `Dimensions` for sizes and room, and that of the limits for their usage. */
export type Vector = readonly number[];

export function fitsIn(size: Vector, room: Vector): boolean {
  for (let i = 0; i < size.length; i++) if ((size[i] ?? 0) > (room[i] ?? 0)) return false;
  return true;
}

export function plus(a: Vector, b: Vector, times = 1): Vector {
  return a.map((amount, i) => amount + times * (b[i] ?? 0));
}

/** How many of `size` go into `room` beside `used`. */
export function copiesIn(size: Vector, room: Vector, used: Vector = []): number {
  let copies = Infinity;
  for (let i = 0; i < size.length; i++) {
    const amount = size[i] ?? 0;
    if (amount > 0) copies = Math.min(copies, Math.floor(((room[i] ?? 0) - (used[i] ?? 0)) / amount));
  }
  return Math.max(0, copies);
}

export function combined(first: Vector, others: readonly Vector[], pick: (a: number, b: number) => number): Vector {
  return first.map((amount, i) => others.reduce((picked, other) => pick(picked, other[i] ?? 0), amount));
}
