import { ALL_BINS, type BinType, fitsWithin, type Shape, type ShapeCount, totalSize } from './model.ts';
import { mayShareNode } from './node-counters.ts';

/* Finds the bin types that can hold some pods. Every list of bin types is sorted by price, cheapest first. */

export function binSetsOf(items: readonly ShapeCount[]): number[] {
  const sets = new Set<number>();
  for (let i = 0; i < items.length; i++) sets.add(items[i]!.shape.binSet);
  return [...sets];
}

/** The mask of the bin type's bins that are in all of these sets. */
export function commonBins({ binMasks }: BinType, sets: readonly number[]): number {
  let common = ALL_BINS;
  for (let i = 0; i < sets.length; i++) common &= binMasks[sets[i]!]!;
  return common;
}

export function holds({ room, binMasks }: BinType, { size, binSet }: Shape): boolean {
  return binMasks[binSet] !== 0 && fitsWithin(size, room);
}

/** Whether each bin of `binType` has a bin in `other` that is in all the same sets. */
function admitsAsMuch(other: BinType, binType: BinType, sets: readonly number[]): boolean {
  for (let bit = 0; bit < binType.bins.length; bit++) {
    let matches = ALL_BINS;
    for (let i = 0; i < sets.length; i++)
      if (binType.binMasks[sets[i]!]! & (1 << bit)) matches &= other.binMasks[sets[i]!]!;
    if (matches === 0) return false;
  }
  return true;
}

function isDominated(binType: BinType, cheaper: readonly BinType[], sets: number[], need: number[]): boolean {
  const { room } = binType;
  // The most expensive are the largest, and so the likeliest to dominate.
  for (let i = cheaper.length - 1; i >= 0; i--) {
    const other = cheaper[i]!.room;
    let d = 0;
    while (d < need.length && (other[d]! >= room[d]! || other[d]! >= need[d]!)) d++;
    if (d === need.length && admitsAsMuch(cheaper[i]!, binType, sets)) return true;
  }
  return false;
}

/**
 * Drops each bin type that is dominated: another costs no more, allows the same shapes and has as much room. Room
 * beyond what the whole batch needs is ignored, so few bin types are left for a small batch.
 */
export function undominatedBinTypes(binTypes: readonly BinType[], items: readonly ShapeCount[]): BinType[] {
  const need = totalSize(items);
  const sets = binSetsOf(items);
  const kept: BinType[] = [];
  for (let i = 0; i < binTypes.length; i++) {
    const binType = binTypes[i]!;
    if (isDominated(binType, kept, sets, need)) continue;
    kept.push(binType);
    if (fitsWithin(need, binType.room) && commonBins(binType, sets) !== 0) break;
  }
  return kept;
}

/** The cheapest bin type that holds all of the items on one node. */
export function cheapestBinTypeFor(binTypes: readonly BinType[], items: readonly ShapeCount[]): BinType | undefined {
  const need = totalSize(items);
  let sets: number[] | undefined;
  for (let i = 0; i < binTypes.length; i++) {
    const binType = binTypes[i]!;
    if (!fitsWithin(need, binType.room)) continue;
    sets ??= binSetsOf(items);
    if (commonBins(binType, sets) !== 0) return mayShareNode(items) ? binType : undefined;
  }
  return undefined;
}
