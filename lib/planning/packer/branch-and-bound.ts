import type { Random } from '../../model/values/random.ts';
import { cheapestBinTypeFor, holds } from './bin-types.ts';
import { type FillBias, fill } from './fill.ts';
import {
  type BinType,
  type FilledNode,
  fitsWithin,
  mergeItems,
  type Shape,
  type ShapeCount,
  type StepCounter,
  TOLERANCE,
  take,
  totalSize,
  totalValue,
} from './model.ts';
import { antiAffinityGroupsOf } from './node-counters.ts';
import type { Rating } from './relaxation.ts';
import { bucketBySize, hardestShape, remainingItems, type SizeBucket } from './size-buckets.ts';

/*
 * Branch and bound over the packings of a few nodes' worth of pods, depth first. Each level adds one node, and branches
 * on the bin type for the hardest shape left. A branch is pruned once its cost, plus the value of the remaining pods as
 * a lower bound on theirs, reaches the cost to beat.
 */

export interface SearchOptions {
  binTypes: readonly BinType[];
  /** From the relaxation that gave the shapes their values. */
  ratings: readonly Rating[];
  bias: FillBias;
  /** Only a packing that costs less is of interest. */
  costToBeat: number;
  maxNodes: number;
  steps: number;
  random: Random;
}

/** The share of the steps left that one branch may use, so that the first does not use them all. */
const BRANCH_SHARE = 0.7;
/** Bin types this close in value for money are tried in random order. */
const SHUFFLE_WIDTH = 0.05;

/** The cheapest packing found that costs less than `costToBeat`, if any. */
export function searchPackings(
  items: readonly ShapeCount[],
  options: SearchOptions,
  work: StepCounter,
): FilledNode[] | undefined {
  const tree = new SearchTree(
    bucketBySize(items, { groups: antiAffinityGroupsOf(items), nodes: options.maxNodes }),
    options,
    work,
  );
  work.steps += 6 * items.length;
  tree.extend(0, totalValue(items), work.steps + options.steps);
  return tree.best?.map((contents) => {
    const merged = mergeItems(contents);
    return { binType: cheapestBinTypeFor(options.binTypes, merged)!, items: merged, copies: 1 };
  });
}

class SearchTree {
  /** The contents of each node. */
  best: ShapeCount[][] | undefined;
  #costToBeat: number;
  readonly #path: ShapeCount[][] = [];
  readonly #buckets: readonly SizeBucket[];
  readonly #options: SearchOptions;
  readonly #work: StepCounter;

  constructor(buckets: readonly SizeBucket[], options: SearchOptions, work: StepCounter) {
    this.#costToBeat = options.costToBeat;
    this.#buckets = buckets;
    this.#options = options;
    this.#work = work;
  }

  /** Tries to complete the path, whose nodes cost `cost`. */
  extend(cost: number, valueLeft: number, lastStep: number): void {
    const { binTypes, bias, maxNodes } = this.#options;
    const work = this.#work;
    const first = hardestShape(this.#buckets);
    if (!first) return;
    const rest = remainingItems(this.#buckets);
    work.steps += 2 * rest.length + 20;
    const single = cheapestBinTypeFor(binTypes, rest);
    if (single && cost + single.price < this.#costToBeat) {
      this.best = [...this.#path, rest];
      this.#costToBeat = cost + single.price - TOLERANCE;
    }
    const nodesLeft = maxNodes - this.#path.length;
    if (nodesLeft < 2) return;

    const need = totalSize(rest);
    const ratings = this.#promising(first, this.#costToBeat - cost, valueLeft);
    // One branch is followed even when the steps have run out, so that no path is left half done.
    for (let i = 0, fills = 0; i < ratings.length && (fills === 0 || work.steps < lastStep); i++) {
      const { binType } = ratings[i]!;
      const spent = cost + binType.price;
      if (nodesLeft === 2 && !this.#canBeFinished(need, binType, this.#costToBeat - spent)) continue;
      fills++;
      const contents = fill(binType, first, this.#buckets, bias, work);
      const value = valueLeft - totalValue(contents);
      if (spent + value >= this.#costToBeat) continue;
      this.#path.push(contents);
      take(contents, 1);
      this.extend(spent, value, work.steps + Math.floor((lastStep - work.steps) * BRANCH_SHARE));
      take(contents, -1);
      this.#path.pop();
    }
  }

  /** The bin types for `first` that would leave enough money for the other pods, if they were filled perfectly. */
  #promising(first: Shape, money: number, valueLeft: number): Rating[] {
    const { binTypes, ratings, random } = this.#options;
    const ranked: (Rating & { rank: number })[] = [];
    for (let i = 0; i < ratings.length; i++) {
      const { binType, maxValue } = ratings[i]!;
      if (binType.price + Math.max(binTypes[0]!.price, valueLeft - maxValue) >= money || !holds(binType, first))
        continue;
      ranked.push({ binType, maxValue, rank: maxValue / binType.price + SHUFFLE_WIDTH * random() });
    }
    return ranked.sort((a, b) => b.rank - a.rank);
  }

  /** Whether the money buys one more node with room for all that does not fit on this bin type. */
  #canBeFinished(need: readonly number[], { room }: BinType, money: number): boolean {
    const { binTypes } = this.#options;
    const rest = need.map((amount, d) => amount - room[d]!);
    this.#work.steps += 10;
    for (let i = 0; i < binTypes.length && binTypes[i]!.price < money; i++) {
      if (fitsWithin(rest, binTypes[i]!.room)) return true;
    }
    return false;
  }
}
