import { SIZE_CLASSES } from './classify.ts';
import type { Part, Shape } from './model.ts';
import type { Valuation } from './relaxation.ts';

/** Shapes of about the same size under like rules, largest first. A fill weighs one from each lane, not all. */
export interface Lane {
  binSet: number;
  shapes: Shape[];
  /** By dimension: the smallest size in the lane. */
  least: number[];
  /** From 0 up: how hard these shapes would be to place if they were left for later. */
  urgency: number;
  /** How far the fill at work has read. */
  cursor: number;
}

/** How urgent a shape is for being refused by bins, beside one that needs a place on every node. */
const NARROWNESS_WEIGHT = 1.5;
const CROWDING_LEVELS = 4;

type Crowding = Pick<Valuation, 'crowds' | 'nodes'>;

/** From 0 to 1: the share of the nodes that must hold a member of the shape's largest crowd. */
function crowding({ caps }: Shape, { crowds, nodes }: Crowding): number {
  let share = 0;
  for (let i = 0; i < caps.length; i++) {
    const crowd = crowds.get(caps[i]!.counter);
    if (crowd) share = Math.max(share, crowd.pods / crowd.most / nodes);
  }
  return Math.min(1, share);
}

/** Sorts appraised parts into lanes, and sets what is `left` of each shape. */
export function shelve(parts: readonly Part[], batch: Crowding): Lane[] {
  const lanes = new Map<number, Lane>();
  for (let i = 0; i < parts.length; i++) {
    const { shape, count } = parts[i]!;
    const { binSet, size } = shape;
    shape.left = count;
    const level = shape.caps.length > 0 ? Math.round(crowding(shape, batch) * CROWDING_LEVELS) : 0;
    const key = (binSet * (CROWDING_LEVELS + 1) + level) * SIZE_CLASSES + shape.sizeClass;
    const lane = lanes.get(key);
    if (lane) {
      lane.shapes.push(shape);
      for (let d = 0; d < size.length; d++) if (size[d]! < lane.least[d]!) lane.least[d] = size[d]!;
    } else {
      const urgency = level / CROWDING_LEVELS + NARROWNESS_WEIGHT * shape.narrowness;
      lanes.set(key, { binSet, shapes: [shape], least: size.slice(), urgency, cursor: 0 });
    }
  }
  const shelf = [...lanes.values()];
  for (let i = 0; i < shelf.length; i++) if (shelf[i]!.shapes.length > 1) shelf[i]!.shapes.sort(largestFirst);
  return shelf;
}

const largestFirst = (a: Shape, b: Shape): number => b.bulk - a.bulk;
const isLeft = ({ left }: Shape): boolean => left > 0;

/** Drops the shapes that have run out, so that fills need not read past them. */
export function tidy(lanes: readonly Lane[]): Lane[] {
  for (const lane of lanes) lane.shapes = lane.shapes.filter(isLeft);
  return lanes.filter(({ shapes }) => shapes.length > 0);
}

export function partsLeft(lanes: readonly Lane[]): Part[] {
  const parts: Part[] = [];
  for (let i = 0; i < lanes.length; i++) {
    const { shapes } = lanes[i]!;
    for (let j = 0; j < shapes.length; j++) {
      if (shapes[j]!.left > 0) parts.push({ shape: shapes[j]!, count: shapes[j]!.left });
    }
  }
  return parts;
}

/** The shape to place next: the most urgent, and of those the largest. */
export function hardestShape(lanes: readonly Lane[]): Shape | undefined {
  let hardest: Shape | undefined;
  let urgency = -1;
  for (let i = 0; i < lanes.length; i++) {
    const lane = lanes[i]!;
    if (lane.urgency < urgency) continue;
    const shape = lane.shapes.find(isLeft);
    if (shape && (lane.urgency > urgency || shape.bulk > hardest!.bulk)) {
      hardest = shape;
      urgency = lane.urgency;
    }
  }
  return hardest;
}
