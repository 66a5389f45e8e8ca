import type { BinType, ShapeCount } from './model.ts';
import type { Bin, Item, PackingProblem } from './problem.ts';

/* Turns a problem into shapes and bin types. Merging bins and scaling sizes down leaves less to search. */

/** Added to every price, so that of two packings that cost the same, the one with fewer nodes wins. */
const NODE_PENALTY = 1e-7;
/** A bin type's masks have one bit for each bin, and must stay small integers for V8. */
const MAX_BINS_PER_TYPE = 30;

function greatestCommonDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestCommonDivisor(b, a % b);
}

/**
 * By dimension: the greatest common divisor of all sizes. Room is rounded down to a multiple of it, which loses nothing
 * and shows that 3.9 CPUs are no better than 3 when every pod asks for whole ones.
 */
function unitsOf(items: readonly Item[]): number[] {
  const units = items[0]?.size.map(() => 0) ?? [];
  for (let i = 0; i < items.length; i++) {
    const { size } = items[i]!;
    for (let d = 0; d < units.length; d++) if (units[d] !== 1) units[d] = greatestCommonDivisor(size[d]!, units[d]!);
  }
  return units.map((unit) => unit || 1);
}

function inUnits(amounts: readonly number[], units: readonly number[]): number[] {
  const scaled: number[] = [];
  for (let d = 0; d < units.length; d++) scaled.push(Math.floor(amounts[d]! / units[d]!));
  return scaled;
}

function areEqual(a: readonly number[], b: readonly number[]): boolean {
  return a === b || a.every((amount, i) => amount === b[i]);
}

function areAlike(a: Bin, b: Bin): boolean {
  return a.price === b.price && areEqual(a.room, b.room) && areEqual(a.limitUsage, b.limitUsage);
}

/** Merges each run of adjacent, equal bins into one bin type. The result is sorted by price. */
function binTypesOf({ bins, binSets }: PackingProblem, units: readonly number[]): BinType[] {
  const binTypes: BinType[] = [];
  const typeOfBin: BinType[] = [];
  const emptyMasks = binSets.map(() => 0);
  let binType: BinType | undefined;
  for (let i = 0; i < bins.length; i++) {
    const bin = bins[i]!;
    if (binType && binType.bins.length < MAX_BINS_PER_TYPE && areAlike(bin, bins[i - 1]!)) binType.bins.push(i);
    else {
      const room = inUnits(bin.room, units);
      binType = {
        room,
        price: bin.price + NODE_PENALTY,
        limitUsage: bin.limitUsage,
        bins: [i],
        binMasks: emptyMasks.slice(),
      };
      if (Math.min(...room) >= 0) binTypes.push(binType);
    }
    typeOfBin.push(binType);
  }
  binSets.forEach((members, set) => {
    for (let i = 0; i < members.length; i++) {
      const { binMasks, bins } = typeOfBin[members[i]!]!;
      binMasks[set]! |= 1 << (members[i]! - bins[0]!);
    }
  });
  return binTypes.sort((a, b) => a.price - b.price);
}

export function normalize(problem: PackingProblem): { binTypes: BinType[]; items: ShapeCount[] } {
  const units = unitsOf(problem.items);
  const items = problem.items.map(({ size, count, binSet, countedBy, caps, priority }, index) => ({
    count,
    shape: {
      index,
      size: inUnits(size, units),
      binSet,
      countedBy,
      caps,
      priority,
      eligibility: 0,
      sizeClass: 0,
      excludedShare: Number.NaN,
      value: Number.NaN,
      sizeValue: Number.NaN,
      remaining: 0,
    },
  }));
  return { binTypes: binTypesOf(problem, units), items };
}
