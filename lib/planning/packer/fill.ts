import {
  ALL_BINS,
  type BinType,
  fitsWithin,
  type Shape,
  type ShapeCount,
  type StepCounter,
  take,
  timesWithin,
} from './model.ts';
import { NodeCounters, usesCounters } from './node-counters.ts';
import type { SizeBucket } from './size-buckets.ts';

/*
 * Fills one node greedily, aiming for all its resources to run out together. Each step takes one candidate shape from
 * each size bucket, and scores it by the value of the free room if filled with that shape alone. The highest score goes
 * to the shape whose proportions best match the free room. It gets only part of that room before the candidates are
 * scored again, so that other shapes can correct any imbalance.
 */

/** How much a fill prefers large or difficult shapes, to place them while small ones remain to fill the gaps. */
export interface FillBias {
  largeWeight: number;
  difficultyWeight: number;
}

/** The share of the free room that one step may fill. */
const STEP_SHARE = 0.4;
/**
 * Lowers the score of a shape whose eligibility differs from the first pod's. It may be allowed on cheaper nodes, such
 * as Arm ones, so here it should mostly just fill gaps.
 */
const OTHER_CLASS_WEIGHT = 0.6;
/**
 * After this many shapes of a bucket do not fit, the scan skips ahead in growing strides, to keep long buckets cheap.
 */
const MISSES_BEFORE_SKIPPING = 6;

class OpenNode {
  readonly room: number[];
  readonly items: ShapeCount[] = [];
  readonly #binMasks: readonly number[];
  /** A mask of the bins, and so the zones, that all shapes added so far allow. */
  #allowedBins = ALL_BINS;
  #counters: NodeCounters | undefined;

  constructor({ room, binMasks }: BinType) {
    this.room = room.slice();
    this.#binMasks = binMasks;
  }

  add(shape: Shape, count: number): void {
    const { room } = this;
    for (let d = 0; d < room.length; d++) room[d]! -= shape.size[d]! * count;
    this.#allowedBins &= this.#binMasks[shape.binSet]!;
    if (usesCounters(shape)) {
      this.#counters ??= new NodeCounters();
      this.#counters.add(shape, count);
    }
    shape.remaining -= count;
    this.items.push({ shape, count });
  }

  /** The bucket's first shape that still fits. One that does not fit never will, since the room only shrinks. */
  nextFrom(bucket: SizeBucket): Shape | undefined {
    if ((this.#allowedBins & this.#binMasks[bucket.binSet]!) === 0) return undefined;
    const { shapes } = bucket;
    for (let misses = 0; bucket.cursor < shapes.length; ) {
      const shape = shapes[bucket.cursor]!;
      if (shape.remaining > 0) {
        if (fitsWithin(shape.size, this.room) && (!this.#counters || this.#counters.allowance(shape) > 0)) return shape;
        if (misses === 0 && (shapes.length === 1 || !fitsWithin(bucket.minSize, this.room))) return undefined;
        misses++;
      }
      bucket.cursor += misses > MISSES_BEFORE_SKIPPING ? 1 + (bucket.cursor >> 2) : 1;
    }
    return undefined;
  }

  /** Adds pods from the bucket, at least one, until they take about `STEP_SHARE` of the free room. */
  addFrom(bucket: SizeBucket): void {
    let wanted = Infinity;
    for (let shape = this.nextFrom(bucket); shape; shape = this.nextFrom(bucket)) {
      const share = Math.max(1, Math.floor(timesWithin(shape.size, this.room) * STEP_SHARE));
      if (wanted === Infinity) wanted = share;
      if (usesCounters(shape)) this.#counters ??= new NodeCounters();
      const count = Math.min(wanted, share, shape.remaining, this.#counters?.allowance(shape) ?? Infinity);
      this.add(shape, count);
      wanted -= count;
      if (wanted === 0) return;
    }
  }
}

/** What a node of this bin type would hold, starting with `first`, which must fit. A shape may appear twice. */
export function fill(
  binType: BinType,
  first: Shape,
  buckets: readonly SizeBucket[],
  bias: FillBias,
  work: StepCounter,
): ShapeCount[] {
  const node = new OpenNode(binType);
  node.add(first, 1);
  const open = buckets.slice();
  for (let i = 0; i < open.length; i++) open[i]!.cursor = 0;
  for (let count = open.length; count > 0; ) {
    let best: SizeBucket | undefined;
    let highest = -1;
    work.steps += count + 2;
    for (let i = 0; i < count; i++) {
      const bucket = open[i]!;
      const shape = node.nextFrom(bucket);
      if (!shape) {
        open[i--] = open[--count]!;
        continue;
      }
      const times = timesWithin(shape.size, node.room);
      const weight = shape.eligibility === first.eligibility ? 1 : OTHER_CLASS_WEIGHT;
      const score =
        weight * shape.sizeValue * (times + bias.largeWeight) * (1 + bias.difficultyWeight * bucket.difficulty);
      if (score > highest) {
        highest = score;
        best = bucket;
      }
    }
    if (best) node.addFrom(best);
  }
  work.steps += node.items.length;
  take(node.items, -1);
  return node.items;
}
