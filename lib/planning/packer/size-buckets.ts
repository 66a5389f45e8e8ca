import { SIZE_CLASSES } from './classify.ts';
import type { Shape, ShapeCount } from './model.ts';
import type { LinearRelaxation } from './relaxation.ts';

/*
 * Groups similar shapes into buckets, so that filling a node compares one shape from each bucket and not every shape.
 */

/** Shapes of about the same size, with the same bin set and similar anti-affinity, largest first. */
export interface SizeBucket {
  binSet: number;
  shapes: Shape[];
  /** By dimension: the smallest size in the bucket. */
  minSize: number[];
  /** From 0 up: how hard these shapes would be to place if they were left for later. */
  difficulty: number;
  /** How far into `shapes` the running fill has scanned. */
  cursor: number;
}

/** The difficulty of being excluded from nearly all bins. That of needing a slot on every node is 1. */
const EXCLUSION_WEIGHT = 1.5;
const ANTI_AFFINITY_LEVELS = 4;

type BatchSummary = Pick<LinearRelaxation, 'groups' | 'nodes'>;

/** From 0 to 1: the share of the nodes that must hold a pod of the shape's largest anti-affinity group. */
function antiAffinityShare({ caps }: Shape, { groups, nodes }: BatchSummary): number {
  let share = 0;
  for (let i = 0; i < caps.length; i++) {
    const group = groups.get(caps[i]!.counter);
    if (group) share = Math.max(share, group.pods / group.most / nodes);
  }
  return Math.min(1, share);
}

/** Sorts the items into buckets, and sets each shape's `remaining`. The shapes must have their values. */
export function bucketBySize(items: readonly ShapeCount[], batch: BatchSummary): SizeBucket[] {
  const buckets = new Map<number, SizeBucket>();
  for (let i = 0; i < items.length; i++) {
    const { shape, count } = items[i]!;
    const { binSet, size } = shape;
    shape.remaining = count;
    const level = shape.caps.length > 0 ? Math.round(antiAffinityShare(shape, batch) * ANTI_AFFINITY_LEVELS) : 0;
    const key = (binSet * (ANTI_AFFINITY_LEVELS + 1) + level) * SIZE_CLASSES + shape.sizeClass;
    const bucket = buckets.get(key);
    if (bucket) {
      bucket.shapes.push(shape);
      for (let d = 0; d < size.length; d++) if (size[d]! < bucket.minSize[d]!) bucket.minSize[d] = size[d]!;
    } else {
      const difficulty = level / ANTI_AFFINITY_LEVELS + EXCLUSION_WEIGHT * shape.excludedShare;
      buckets.set(key, { binSet, shapes: [shape], minSize: size.slice(), difficulty, cursor: 0 });
    }
  }
  const result = [...buckets.values()];
  for (let i = 0; i < result.length; i++) if (result[i]!.shapes.length > 1) result[i]!.shapes.sort(largestFirst);
  return result;
}

const largestFirst = (a: Shape, b: Shape): number => b.sizeValue - a.sizeValue;
const hasRemaining = ({ remaining }: Shape): boolean => remaining > 0;

/** Drops the shapes with no pods remaining, so that fills need not scan past them. */
export function dropExhausted(buckets: readonly SizeBucket[]): SizeBucket[] {
  for (const bucket of buckets) bucket.shapes = bucket.shapes.filter(hasRemaining);
  return buckets.filter(({ shapes }) => shapes.length > 0);
}

export function remainingItems(buckets: readonly SizeBucket[]): ShapeCount[] {
  const items: ShapeCount[] = [];
  for (let i = 0; i < buckets.length; i++) {
    const { shapes } = buckets[i]!;
    for (let j = 0; j < shapes.length; j++) {
      if (shapes[j]!.remaining > 0) items.push({ shape: shapes[j]!, count: shapes[j]!.remaining });
    }
  }
  return items;
}

/** The shape to place next: the largest of the most difficult. */
export function hardestShape(buckets: readonly SizeBucket[]): Shape | undefined {
  let hardest: Shape | undefined;
  let difficulty = -1;
  for (let i = 0; i < buckets.length; i++) {
    const bucket = buckets[i]!;
    if (bucket.difficulty < difficulty) continue;
    const shape = bucket.shapes.find(hasRemaining);
    if (shape && (bucket.difficulty > difficulty || shape.sizeValue > hardest!.sizeValue)) {
      hardest = shape;
      difficulty = bucket.difficulty;
    }
  }
  return hardest;
}
