import type { Random } from '../../model/values/random.ts';
import { cheapestHolder, holds } from './bin-types.ts';
import { fill, type Taste } from './fill.ts';
import {
  fitsWithin,
  type Load,
  type Meter,
  mergeParts,
  type Offer,
  type Part,
  type Shape,
  sizeOfParts,
  TOLERANCE,
  take,
  valueOfParts,
} from './model.ts';
import { crowdsOf } from './node-counters.ts';
import type { Quote } from './relaxation.ts';
import { hardestShape, type Lane, partsLeft, shelve } from './size-buckets.ts';

export interface Search {
  offers: readonly Offer[];
  /** From the valuation that gave the shapes their values. */
  quotes: readonly Quote[];
  taste: Taste;
  /** Only a packing that costs less is of interest. */
  costToBeat: number;
  mostNodes: number;
  steps: number;
  random: Random;
}

/** The share of the steps left that one branch may use, so that the first does not use them all. */
const BRANCH_SHARE = 0.7;
/** Offers this close in value for money are tried in random order. */
const SHUFFLE_WIDTH = 0.05;

/**
 * Looks for a cheaper packing of a few nodes' worth of pods, depth first. Each level tries the offers for the hardest
 * shape left. A branch ends once its cost, plus the value of what is left, reaches the cost to beat.
 */
export function searchPackings(parts: readonly Part[], search: Search, meter: Meter): Load[] | undefined {
  const tree = new SearchTree(shelve(parts, { crowds: crowdsOf(parts), nodes: search.mostNodes }), search, meter);
  meter.steps += 6 * parts.length;
  tree.extend(0, valueOfParts(parts), meter.steps + search.steps);
  return tree.best?.map((contents) => {
    const merged = mergeParts(contents);
    return { offer: cheapestHolder(search.offers, merged)!, parts: merged, copies: 1 };
  });
}

class SearchTree {
  /** The contents of each node. */
  best: Part[][] | undefined;
  #costToBeat: number;
  readonly #path: Part[][] = [];
  readonly #lanes: readonly Lane[];
  readonly #search: Search;
  readonly #meter: Meter;

  constructor(lanes: readonly Lane[], search: Search, meter: Meter) {
    this.#costToBeat = search.costToBeat;
    this.#lanes = lanes;
    this.#search = search;
    this.#meter = meter;
  }

  /** Tries to complete the path, whose nodes cost `cost`. */
  extend(cost: number, valueLeft: number, lastStep: number): void {
    const { offers, taste, mostNodes } = this.#search;
    const meter = this.#meter;
    const first = hardestShape(this.#lanes);
    if (!first) return;
    const rest = partsLeft(this.#lanes);
    meter.steps += 2 * rest.length + 20;
    const whole = cheapestHolder(offers, rest);
    if (whole && cost + whole.price < this.#costToBeat) {
      this.best = [...this.#path, rest];
      this.#costToBeat = cost + whole.price - TOLERANCE;
    }
    const nodesLeft = mostNodes - this.#path.length;
    if (nodesLeft < 2) return;

    const need = sizeOfParts(rest);
    const quotes = this.#promising(first, this.#costToBeat - cost, valueLeft);
    // One branch is followed even when the steps have run out, so that no path is left half done.
    for (let i = 0, fills = 0; i < quotes.length && (fills === 0 || meter.steps < lastStep); i++) {
      const { offer } = quotes[i]!;
      const spent = cost + offer.price;
      if (nodesLeft === 2 && !this.#canBeFinished(need, offer, this.#costToBeat - spent)) continue;
      fills++;
      const contents = fill(offer, first, this.#lanes, taste, meter);
      const value = valueLeft - valueOfParts(contents);
      if (spent + value >= this.#costToBeat) continue;
      this.#path.push(contents);
      take(contents, 1);
      this.extend(spent, value, meter.steps + Math.floor((lastStep - meter.steps) * BRANCH_SHARE));
      take(contents, -1);
      this.#path.pop();
    }
  }

  /** The offers for `first` that would leave enough money for the other pods, if they were filled perfectly. */
  #promising(first: Shape, money: number, valueLeft: number): Quote[] {
    const { offers, quotes, random } = this.#search;
    const ranked: (Quote & { rank: number })[] = [];
    for (let i = 0; i < quotes.length; i++) {
      const { offer, worth } = quotes[i]!;
      if (offer.price + Math.max(offers[0]!.price, valueLeft - worth) >= money || !holds(offer, first)) continue;
      ranked.push({ offer, worth, rank: worth / offer.price + SHUFFLE_WIDTH * random() });
    }
    return ranked.sort((a, b) => b.rank - a.rank);
  }

  /** Whether the money buys a node with room for all that does not go on `offer`. */
  #canBeFinished(need: readonly number[], { room }: Offer, money: number): boolean {
    const { offers } = this.#search;
    const rest = need.map((amount, d) => amount - room[d]!);
    this.#meter.steps += 10;
    for (let i = 0; i < offers.length && offers[i]!.price < money; i++) {
      if (fitsWithin(rest, offers[i]!.room)) return true;
    }
    return false;
  }
}
