import type { Offer, Part } from './model.ts';
import type { Bin, Item, Problem } from './problem.ts';

/* Restates a problem in the packer's own terms. */

/** Added to every price, so that of two packings that cost the same, the one with fewer nodes wins. */
const NODE_FEE = 1e-7;
/** An offer has one bit of a small integer for each. */
const MOST_SITES = 30;

function greatestCommonDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestCommonDivisor(b, a % b);
}

/**
 * By dimension: the largest amount of which every size is a multiple. Room is rounded down to it, which loses nothing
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
  return a.price === b.price && areEqual(a.room, b.room) && areEqual(a.charges, b.charges);
}

/** Makes one offer of each run of like bins. */
function offersOf({ bins, binSets }: Problem, units: readonly number[]): Offer[] {
  const offers: Offer[] = [];
  const offerOfBin: Offer[] = [];
  const noSites = binSets.map(() => 0);
  let offer: Offer | undefined;
  for (let i = 0; i < bins.length; i++) {
    const bin = bins[i]!;
    if (offer && offer.bins.length < MOST_SITES && areAlike(bin, bins[i - 1]!)) offer.bins.push(i);
    else {
      const room = inUnits(bin.room, units);
      offer = { room, price: bin.price + NODE_FEE, charges: bin.charges, bins: [i], sites: noSites.slice() };
      if (Math.min(...room) >= 0) offers.push(offer);
    }
    offerOfBin.push(offer);
  }
  binSets.forEach((members, set) => {
    for (let i = 0; i < members.length; i++) {
      const { sites, bins } = offerOfBin[members[i]!]!;
      sites[set]! |= 1 << (members[i]! - bins[0]!);
    }
  });
  return offers.sort((a, b) => a.price - b.price);
}

export function intake(problem: Problem): { offers: Offer[]; parts: Part[] } {
  const units = unitsOf(problem.items);
  const parts = problem.items.map(({ size, count, binSet, tallies, caps, priority }, item) => ({
    count,
    shape: {
      item,
      size: inUnits(size, units),
      binSet,
      tallies,
      caps,
      priority,
      family: 0,
      sizeClass: 0,
      narrowness: Number.NaN,
      value: Number.NaN,
      bulk: Number.NaN,
      left: 0,
    },
  }));
  return { offers: offersOf(problem, units), parts };
}
