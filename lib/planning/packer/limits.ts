import { groupBy } from '../../model/values/collections.ts';
import { holds } from './bin-types.ts';
import { packCheaply } from './cheapest.ts';
import { costOf, fitsWithin, type Load, type Offer, type Part, partsOf, podsIn, timesWithin } from './model.ts';
import { crowdsOf, isInCrowd, mostTogether } from './node-counters.ts';

/*
 * Keeps a packing within the budgets. If the cheapest one overdraws some, a surcharge on what is scarce steers the
 * packer to thriftier nodes: under a limit on nodes, to fewer and larger ones. If even that is not enough, the pods
 * queue by priority, and as many as can be afforded are served.
 */

/** What all that is scarce costs under each surcharge, as a multiple of the packing's own cost. */
const LIGHT_SURCHARGES = [0.03, 0.3];
const HEAVY_SURCHARGE = 30;
/** The search for the longest affordable queue ends this close to it. The next round serves from the change. */
const PRECISION = 0.02;

function chargesOf(loads: readonly Load[], budgets: readonly number[]): number[] {
  return budgets.map((_, b) => loads.reduce((sum, { offer, copies }) => sum + offer.charges[b]! * copies, 0));
}

function isAffordable(loads: readonly Load[], budgets: readonly number[]): boolean {
  return fitsWithin(chargesOf(loads, budgets), budgets);
}

function isHeldBySome(offers: readonly Offer[], { shape }: Part): boolean {
  for (let i = offers.length - 1; i >= 0; i--) if (holds(offers[i]!, shape)) return true;
  return false;
}

/** Leaves out the members of a crowd for whom there cannot be enough nodes, so that they do not hold up the queue. */
function withinReach(offers: readonly Offer[], parts: readonly Part[], budgets: readonly number[]): Part[] {
  const leastCharges = budgets.map((_, b) =>
    offers.reduce((least, { charges }) => Math.min(least, charges[b]!), Infinity),
  );
  const nodes = Math.floor(timesWithin(leastCharges, budgets));
  const places = new Map([...crowdsOf(parts)].map(([counter, { most }]) => [counter, most * nodes]));
  return parts
    .toSorted((a, b) => b.shape.priority - a.shape.priority)
    .flatMap(({ shape, count: wanted }) => {
      const counters = shape.tallies.filter((counter) => isInCrowd(shape, counter));
      const count = Math.min(wanted, ...counters.map((counter) => places.get(counter)!));
      for (const counter of counters) places.set(counter, places.get(counter)! - count);
      return count > 0 ? { shape, count } : [];
    });
}

/** The first `pods` in the queue. Shapes of one priority advance together, so that a spread keeps its balance. */
function frontOfQueue(parts: readonly Part[], pods: number): Part[] {
  const classes = [...groupBy(parts, ({ shape }) => shape.priority)].sort(([a], [b]) => b - a);
  const front: Part[] = [];
  let places = pods;
  for (const [, peers] of classes) {
    const waiting = podsIn(peers);
    const admitted = Math.min(places, waiting);
    // Rounding the running total gives each shape its share, and all of them together exactly `admitted`.
    const admittedOf = (seen: number): number => Math.round((seen * admitted) / waiting);
    let seen = 0;
    for (const { shape, count } of peers) {
      const share = admittedOf(seen + count) - admittedOf(seen);
      if (share > 0) front.push({ shape, count: share });
      seen += count;
    }
    places -= admitted;
  }
  return front;
}

/** Packs as much of the queue as the budgets allow. `overdrawn` is a packing of all of it, which they do not. */
function serveQueue(offers: readonly Offer[], overdrawn: readonly Load[], budgets: readonly number[]): Load[] {
  const parts = partsOf(overdrawn).sort((a, b) => a.shape.item - b.shape.item);
  let served: Load[] = [];
  let [enough, tooMany] = [0, podsIn(parts)];
  const charges = chargesOf(overdrawn, budgets);
  let pods = Math.floor(tooMany * Math.min(...budgets.map((budget, b) => (charges[b] ? budget / charges[b] : 1))));
  for (let stride = PRECISION; tooMany - enough > Math.max(1, enough * PRECISION); stride *= 3) {
    pods = Math.min(Math.max(pods, enough + 1), tooMany - 1);
    const loads = packCheaply(offers, frontOfQueue(parts, pods));
    const fits = isAffordable(loads, budgets);
    if (fits) [served, enough] = [loads, pods];
    else tooMany = pods;
    // The first guess is usually close, so the search moves away from it in growing strides before it starts halving.
    const middle = (enough + tooMany) / 2;
    pods = Math.round(fits ? Math.min(pods * (1 + stride), middle) : Math.max(pods / (1 + stride), middle));
  }
  return served;
}

/** Serves all of the parts, or else at least the first pod in the queue. Each offer must be affordable by itself. */
function serve(offers: readonly Offer[], parts: readonly Part[], budgets: readonly number[]): Load[] {
  const cheapest = packCheaply(offers, parts);
  const charges = chargesOf(cheapest, budgets);
  const scarce = budgets.flatMap((budget, b) => (charges[b]! > budget ? b : []));
  if (scarce.length === 0) return cheapest;

  // If every pod has somewhere else to go, such as another provisioner, the cheap nodes are bought while they last.
  const exempt = offers.filter((offer) => scarce.every((b) => offer.charges[b] === 0));
  if (parts.every((part) => isHeldBySome(exempt, part))) return serveQueue(offers, cheapest, budgets);

  const surcharged = (weight: number): Offer[] => {
    const rate = weight * costOf(cheapest);
    const shareOf = (offer: Offer): number => scarce.reduce((sum, b) => sum + offer.charges[b]! / budgets[b]!, 0);
    const dearer = offers.map((offer) => ({ ...offer, price: offer.price + rate * shareOf(offer) }));
    return dearer.sort((a, b) => a.price - b.price);
  };
  const thrifty = surcharged(HEAVY_SURCHARGE);
  const thriftiest = packCheaply(thrifty, parts);
  if (!isAffordable(thriftiest, budgets)) return serveQueue(thrifty, thriftiest, budgets);
  for (const weight of LIGHT_SURCHARGES) {
    const loads = packCheaply(surcharged(weight), parts);
    if (isAffordable(loads, budgets)) return loads;
  }
  return thriftiest;
}

/** Packs until every pod has a node, or no node that would hold one of the others can be afforded. */
export function packWithin(budgets: readonly number[], allOffers: readonly Offer[], allParts: readonly Part[]): Load[] {
  const offers = budgets.length > 0 ? allOffers.filter(({ charges }) => fitsWithin(charges, budgets)) : allOffers;
  const parts = allParts.filter((part) => part.count > 0 && mostTogether(part.shape) > 0 && isHeldBySome(offers, part));
  if (budgets.length === 0 || parts.length === 0) return packCheaply(offers, parts);

  const loads = serve(offers, withinReach(offers, parts, budgets), budgets);
  const served = new Map(partsOf(loads).map(({ shape, count }) => [shape, count]));
  const rest = parts.map(({ shape, count }) => ({ shape, count: count - (served.get(shape) ?? 0) }));
  const change = chargesOf(loads, budgets).map((charge, b) => budgets[b]! - charge);
  return loads.concat(packWithin(change, offers, rest));
}
