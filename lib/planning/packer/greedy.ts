import { cheapestBinTypeFor, holds, undominatedBinTypes } from './bin-types.ts';
import { type FillBias, fill } from './fill.ts';
import {
  type BinType,
  copiesLeft,
  type FilledNode,
  mergeItems,
  type Shape,
  type ShapeCount,
  type StepCounter,
  take,
  timesWithin,
  totalValue,
} from './model.ts';
import { type LinearRelaxation, type Rating, solveRelaxation } from './relaxation.ts';
import { bucketBySize, dropExhausted, hardestShape, remainingItems, type SizeBucket } from './size-buckets.ts';

/*
 * Greedy packing, one node at a time. It takes the hardest shape left, fills a trial node around it for each of the
 * most promising bin types, and keeps the one that wastes least: whose price is closest to the value of its pods.
 * Values depend on which pods are left, so the relaxation is solved again from time to time.
 */

const BIAS: FillBias = { largeWeight: 0.6, difficultyWeight: 1 };
/** The relaxation is solved again for the remaining pods once this share of its lower bound is spent. */
const SHARE_PER_RELAXATION = 0.4;
const MAX_TRIES = 10;
/** A batch that has taken this many steps is a huge one, and gets fewer tries for each node. */
const HUGE_BATCH_STEPS = 20_000_000;
const HUGE_BATCH_TRIES = 3;
/** A bin type is not tried unless it could beat the best so far by this share of its price. */
const MIN_GAIN = 0.004;
/** Shapes that need mostly one resource go early, while shapes that need mostly the others remain to pair with. */
const IMBALANCE_WEIGHT = 1.5;
const BIN_TYPES_TO_COMPARE = 8;
const NODES_PER_CLEANUP = 16;

/** A way to compare filled nodes. Less waste is better. */
interface Ranking {
  waste(price: number, value: number): number;
  /** Sorted by the least waste that each could have. */
  ratings: readonly Rating[];
}

function byShareWasted({ ratings }: LinearRelaxation): Ranking {
  return { waste: (price, value) => 1 - value / price, ratings };
}

/** For when anti-affinity fixes the number of nodes. A larger node then saves no other, so absolute waste counts. */
function byDollarsWasted({ ratings }: LinearRelaxation): Ranking {
  return {
    waste: (price, value) => price - value,
    ratings: ratings.toSorted((a, b) => a.binType.price - a.maxValue - (b.binType.price - b.maxValue)),
  };
}

/** From 0 to 1: the share of a good node that would go to waste if it held nothing but this shape. */
function imbalance({ size, binSet, sizeValue }: Shape, { ratings }: LinearRelaxation): number {
  let used = 0;
  for (let i = 0, compared = 0; i < ratings.length && compared < BIN_TYPES_TO_COMPARE; i++) {
    const { room, price, binMasks } = ratings[i]!.binType;
    if (binMasks[binSet] === 0) continue;
    used = Math.max(used, (sizeValue * timesWithin(size, room)) / price);
    compared++;
  }
  return Math.max(0, 1 - used);
}

function bestContents(
  first: Shape,
  buckets: readonly SizeBucket[],
  { waste, ratings }: Ranking,
  work: StepCounter,
): ShapeCount[] {
  let best: ShapeCount[] = [];
  let least = Infinity;
  let tries = work.steps < HUGE_BATCH_STEPS ? MAX_TRIES : HUGE_BATCH_TRIES;
  for (let i = 0; i < ratings.length && tries > 0; i++) {
    const { binType, maxValue } = ratings[i]!;
    if (!holds(binType, first)) continue;
    if (waste(binType.price, maxValue - MIN_GAIN * binType.price) > least) break;
    tries--;
    const items = fill(binType, first, buckets, BIAS, work);
    const wasted = waste(binType.price, totalValue(items));
    if (wasted < least) {
      least = wasted;
      best = items;
    }
  }
  return mergeItems(best);
}

/** Packs nodes until the relaxation is due to be solved again. */
function packSome(
  binTypes: readonly BinType[],
  items: readonly ShapeCount[],
  relaxation: LinearRelaxation,
  work: StepCounter,
) {
  const [byShare, byDollars] = [byShareWasted(relaxation), byDollarsWasted(relaxation)];
  const filled: FilledNode[] = [];
  let buckets = bucketBySize(items, relaxation);
  for (const bucket of buckets) bucket.difficulty += IMBALANCE_WEIGHT * imbalance(bucket.shapes[0]!, relaxation);
  let moneyLeft = relaxation.lowerBound * SHARE_PER_RELAXATION;
  for (let first = hardestShape(buckets); first; first = hardestShape(buckets)) {
    const contents = bestContents(first, buckets, first.value > first.sizeValue ? byDollars : byShare, work);
    const binType = cheapestBinTypeFor(binTypes, contents)!;
    const copies = Math.min(copiesLeft(contents), Math.max(1, Math.ceil(moneyLeft / binType.price)));
    take(contents, copies);
    filled.push({ binType, items: contents, copies });
    moneyLeft -= binType.price * copies;
    if (moneyLeft < 0) break;
    if (filled.length % NODES_PER_CLEANUP === 0) buckets = dropExhausted(buckets);
  }
  return { filled, rest: remainingItems(buckets) };
}

/** `relaxation` must be the latest one solved for these items. Their shapes' values are out of date afterwards. */
export function packGreedily(
  binTypes: readonly BinType[],
  items: readonly ShapeCount[],
  relaxation: LinearRelaxation,
  work: StepCounter,
): FilledNode[] {
  const { filled, rest } = packSome(binTypes, items, relaxation, work);
  if (rest.length === 0) return filled;
  const useful = undominatedBinTypes(binTypes, rest);
  return filled.concat(packGreedily(useful, rest, solveRelaxation(useful, rest), work));
}
