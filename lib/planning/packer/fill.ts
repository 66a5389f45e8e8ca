import { ANY_SITE, fitsWithin, type Meter, type Offer, type Part, type Shape, take, timesWithin } from './model.ts';
import { isCounted, Tallies } from './node-counters.ts';
import type { Lane } from './size-buckets.ts';

/*
 * Fills one node so that its resources run out together. Each step asks of each lane: what would the room that is
 * left be worth, filled with nothing but this shape? The winner is the shape whose proportions match the room's. Only
 * part of the room goes to it before the question is asked again, so that later shapes make up for its bias.
 */

/** How far a fill departs from the best match, to be rid of awkward shapes while there are others to pad them. */
export interface Taste {
  forLarge: number;
  forUrgent: number;
}

/** The share of the room that one step may give away. */
const STEP_SHARE = 0.4;
/** A shape of another family than the first may have cheaper nodes, such as Arm ones, so it mostly gets what is over. */
const GUEST_WELCOME = 0.6;
/** After this many misses in a lane, a fill skips ahead in growing strides, so that long lanes cost little. */
const PATIENCE = 6;

class OpenNode {
  readonly room: number[];
  readonly parts: Part[] = [];
  readonly #sitesBySet: readonly number[];
  /** Its zone stays open until a shape settles it. */
  #sites = ANY_SITE;
  #tallies: Tallies | undefined;

  constructor({ room, sites }: Offer) {
    this.room = room.slice();
    this.#sitesBySet = sites;
  }

  add(shape: Shape, count: number): void {
    const { room } = this;
    for (let d = 0; d < room.length; d++) room[d]! -= shape.size[d]! * count;
    this.#sites &= this.#sitesBySet[shape.binSet]!;
    if (isCounted(shape)) {
      this.#tallies ??= new Tallies();
      this.#tallies.add(shape, count);
    }
    shape.left -= count;
    this.parts.push({ shape, count });
  }

  /** The lane's first shape that can join. One that cannot never will, since the room only shrinks. */
  nextFrom(lane: Lane): Shape | undefined {
    if ((this.#sites & this.#sitesBySet[lane.binSet]!) === 0) return undefined;
    const { shapes } = lane;
    for (let misses = 0; lane.cursor < shapes.length; ) {
      const shape = shapes[lane.cursor]!;
      if (shape.left > 0) {
        if (fitsWithin(shape.size, this.room) && (!this.#tallies || this.#tallies.allowance(shape) > 0)) return shape;
        if (misses === 0 && (shapes.length === 1 || !fitsWithin(lane.least, this.room))) return undefined;
        misses++;
      }
      lane.cursor += misses > PATIENCE ? 1 + (lane.cursor >> 2) : 1;
    }
    return undefined;
  }

  /** Adds shapes from the lane, at least one, until they have taken their share of the room. */
  addRun(lane: Lane): void {
    let wanted = Infinity;
    for (let shape = this.nextFrom(lane); shape; shape = this.nextFrom(lane)) {
      const share = Math.max(1, Math.floor(timesWithin(shape.size, this.room) * STEP_SHARE));
      if (wanted === Infinity) wanted = share;
      if (isCounted(shape)) this.#tallies ??= new Tallies();
      const count = Math.min(wanted, share, shape.left, this.#tallies?.allowance(shape) ?? Infinity);
      this.add(shape, count);
      wanted -= count;
      if (wanted === 0) return;
    }
  }
}

/** What a node of this offer would hold, starting with `first`, which must fit. A shape may be named twice. */
export function fill(offer: Offer, first: Shape, lanes: readonly Lane[], taste: Taste, meter: Meter): Part[] {
  const node = new OpenNode(offer);
  node.add(first, 1);
  const open = lanes.slice();
  for (let i = 0; i < open.length; i++) open[i]!.cursor = 0;
  for (let count = open.length; count > 0; ) {
    let best: Lane | undefined;
    let highest = -1;
    meter.steps += count + 2;
    for (let i = 0; i < count; i++) {
      const lane = open[i]!;
      const shape = node.nextFrom(lane);
      if (!shape) {
        open[i--] = open[--count]!;
        continue;
      }
      const times = timesWithin(shape.size, node.room);
      const welcome = shape.family === first.family ? 1 : GUEST_WELCOME;
      const score = welcome * shape.bulk * (times + taste.forLarge) * (1 + taste.forUrgent * lane.urgency);
      if (score > highest) {
        highest = score;
        best = lane;
      }
    }
    if (best) node.addRun(best);
  }
  meter.steps += node.parts.length;
  take(node.parts, -1);
  return node.parts;
}
