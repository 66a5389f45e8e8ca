import { ANY_SITE, fitsWithin, type Offer, type Part, type Shape, sizeOfParts } from './model.ts';
import { mayShareNode } from './node-counters.ts';

/* Questions about a list of offers. Every such list is sorted by price. */

export function setsOf(parts: readonly Part[]): number[] {
  const sets = new Set<number>();
  for (let i = 0; i < parts.length; i++) sets.add(parts[i]!.shape.binSet);
  return [...sets];
}

/** The bits of the offer's bins that are in all of these sets. */
export function commonSites({ sites }: Offer, sets: readonly number[]): number {
  let common = ANY_SITE;
  for (let i = 0; i < sets.length; i++) common &= sites[sets[i]!]!;
  return common;
}

export function holds({ room, sites }: Offer, { size, binSet }: Shape): boolean {
  return sites[binSet] !== 0 && fitsWithin(size, room);
}

/** Whether each bin of `offer` has one in `other` that is in all the same sets. */
function admitsAsMuch(other: Offer, offer: Offer, sets: readonly number[]): boolean {
  for (let site = 0; site < offer.bins.length; site++) {
    let matches = ANY_SITE;
    for (let i = 0; i < sets.length; i++) if (offer.sites[sets[i]!]! & (1 << site)) matches &= other.sites[sets[i]!]!;
    if (matches === 0) return false;
  }
  return true;
}

function isDominated(offer: Offer, cheaper: readonly Offer[], sets: number[], need: number[]): boolean {
  const { room } = offer;
  // The dearest are the largest, and so the likeliest to dominate.
  for (let i = cheaper.length - 1; i >= 0; i--) {
    const other = cheaper[i]!.room;
    let d = 0;
    while (d < need.length && (other[d]! >= room[d]! || other[d]! >= need[d]!)) d++;
    if (d === need.length && admitsAsMuch(cheaper[i]!, offer, sets)) return true;
  }
  return false;
}

/**
 * Drops each offer for which another, no dearer, takes the same shapes and has as much room. Room beyond what all
 * the parts need together counts for nothing, so few offers are left for a small batch.
 */
export function usefulOffers(offers: readonly Offer[], parts: readonly Part[]): Offer[] {
  const need = sizeOfParts(parts);
  const sets = setsOf(parts);
  const kept: Offer[] = [];
  for (let i = 0; i < offers.length; i++) {
    const offer = offers[i]!;
    if (isDominated(offer, kept, sets, need)) continue;
    kept.push(offer);
    if (fitsWithin(need, offer.room) && commonSites(offer, sets) !== 0) break;
  }
  return kept;
}

/** The cheapest offer that holds all of the parts on one node. */
export function cheapestHolder(offers: readonly Offer[], parts: readonly Part[]): Offer | undefined {
  const need = sizeOfParts(parts);
  let sets: number[] | undefined;
  for (let i = 0; i < offers.length; i++) {
    const offer = offers[i]!;
    if (!fitsWithin(need, offer.room)) continue;
    sets ??= setsOf(parts);
    if (commonSites(offer, sets) !== 0) return mayShareNode(parts) ? offer : undefined;
  }
  return undefined;
}
