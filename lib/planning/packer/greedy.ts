import { cheapestHolder, holds, usefulOffers } from './bin-types.ts';
import { fill, type Taste } from './fill.ts';
import {
  copiesLeft,
  type Load,
  type Meter,
  mergeParts,
  type Offer,
  type Part,
  type Shape,
  take,
  timesWithin,
  valueOfParts,
} from './model.ts';
import { appraise, type Quote, type Valuation } from './relaxation.ts';
import { hardestShape, type Lane, partsLeft, shelve, tidy } from './size-buckets.ts';

/* Buys node after node, each for the hardest shape left, from the offer whose contents are worth most for its price. */

const TASTE: Taste = { forLarge: 0.6, forUrgent: 1 };
/** The rest of the batch is appraised again once this share of its cost is spent. */
const SHARE_PER_APPRAISAL = 0.4;
const MOST_TRIES = 10;
/** A batch that has taken this many steps is a huge one, and gets fewer tries for each node. */
const STEPS_BEFORE_HASTE = 20_000_000;
const TRIES_IN_HASTE = 3;
/** An offer is not tried for a smaller gain than this share of its price. */
const LEAST_GAIN = 0.004;
/** Lopsided shapes are urgent, since only a batch with many others in it has their opposites. */
const LOPSIDEDNESS_WEIGHT = 1.5;
const QUOTES_TO_COMPARE = 8;
const NODES_PER_TIDYING = 16;

/** A way to compare nodes. The less regret, the better. */
interface Ranking {
  regret(price: number, value: number): number;
  /** By the least regret that each can have. */
  quotes: readonly Quote[];
}

function byShareWasted({ quotes }: Valuation): Ranking {
  return { regret: (price, value) => 1 - value / price, quotes };
}

/** For a crowd that forces the number of nodes. A large node then spares no other, so dollars count and not shares. */
function byDollarsWasted({ quotes }: Valuation): Ranking {
  return {
    regret: (price, value) => price - value,
    quotes: quotes.toSorted((a, b) => a.offer.price - a.worth - (b.offer.price - b.worth)),
  };
}

/** From 0 to 1: the share of a good node that would go to waste if it held nothing but this shape. */
function lopsidedness({ size, binSet, bulk }: Shape, { quotes }: Valuation): number {
  let used = 0;
  for (let i = 0, compared = 0; i < quotes.length && compared < QUOTES_TO_COMPARE; i++) {
    const { room, price, sites } = quotes[i]!.offer;
    if (sites[binSet] === 0) continue;
    used = Math.max(used, (bulk * timesWithin(size, room)) / price);
    compared++;
  }
  return Math.max(0, 1 - used);
}

function bestContents(first: Shape, lanes: readonly Lane[], { regret, quotes }: Ranking, meter: Meter): Part[] {
  let best: Part[] = [];
  let least = Infinity;
  let tries = meter.steps < STEPS_BEFORE_HASTE ? MOST_TRIES : TRIES_IN_HASTE;
  for (let i = 0; i < quotes.length && tries > 0; i++) {
    const { offer, worth } = quotes[i]!;
    if (!holds(offer, first)) continue;
    if (regret(offer.price, worth - LEAST_GAIN * offer.price) > least) break;
    tries--;
    const parts = fill(offer, first, lanes, TASTE, meter);
    const wasted = regret(offer.price, valueOfParts(parts));
    if (wasted < least) {
      least = wasted;
      best = parts;
    }
  }
  return mergeParts(best);
}

/** Buys nodes for as long as one valuation holds. */
function buySome(offers: readonly Offer[], parts: readonly Part[], valuation: Valuation, meter: Meter) {
  const [byShare, byDollars] = [byShareWasted(valuation), byDollarsWasted(valuation)];
  const loads: Load[] = [];
  let lanes = shelve(parts, valuation);
  for (const lane of lanes) lane.urgency += LOPSIDEDNESS_WEIGHT * lopsidedness(lane.shapes[0]!, valuation);
  let allowance = valuation.bound * SHARE_PER_APPRAISAL;
  for (let first = hardestShape(lanes); first; first = hardestShape(lanes)) {
    const contents = bestContents(first, lanes, first.value > first.bulk ? byDollars : byShare, meter);
    const offer = cheapestHolder(offers, contents)!;
    const copies = Math.min(copiesLeft(contents), Math.max(1, Math.ceil(allowance / offer.price)));
    take(contents, copies);
    loads.push({ offer, parts: contents, copies });
    allowance -= offer.price * copies;
    if (allowance < 0) break;
    if (loads.length % NODES_PER_TIDYING === 0) lanes = tidy(lanes);
  }
  return { loads, rest: partsLeft(lanes) };
}

/** `valuation` must be the parts' latest. Afterwards their values are out of date. */
export function packGreedily(
  offers: readonly Offer[],
  parts: readonly Part[],
  valuation: Valuation,
  meter: Meter,
): Load[] {
  const { loads, rest } = buySome(offers, parts, valuation, meter);
  if (rest.length === 0) return loads;
  const useful = usefulOffers(offers, rest);
  return loads.concat(packGreedily(useful, rest, appraise(useful, rest), meter));
}
