import { cheapestMix } from './column-generation.ts';
import { commonItemTypes, hardness, type ItemType } from './item-types.ts';
import { copiesLeft, type FilledNode, type ShapeCount, take } from './model.ts';
import { NodeCounters, usesCounters } from './node-counters.ts';
import type { Pattern } from './pattern-builder.ts';
import type { LinearRelaxation } from './relaxation.ts';

/*
 * Packs a batch of many nodes and few pod sizes. A greedy packing would spend the pods that fill gaps well on its first
 * nodes, and leave the awkward ones to the last. Here column generation chooses the patterns of all nodes together.
 * Their counts are rounded to whole nodes, and the caller packs the pods that are left over.
 *
 * A shape is a set of identical pods, and an item type joins the shapes of one size. A bin is an instance type in one
 * zone, and a bin type joins the bins with the same room and price. A pattern is one way to fill a bin type: so many
 * pods of each item type. A shape is the harder to place, the fewer bins allow it and the more per-node rules it has.
 */

const MAX_ITEM_TYPES = 200;
/** With fewer nodes than this, or fewer than item types, rounding to whole nodes loses too much. */
const MIN_NODES = 8;
/** Added before rounding down: a pattern that nearly gets another node does get it, if there are pods for it. */
const ROUNDING = 0.3;

/**
 * Picks the `amounts[i]` pods of each item type `rows[i]`, the hardest shapes first, from those that are allowed on bin
 * number `bit` of the pattern's bin type. `NodeCounters` keeps the per-node rules, such as hostname anti-affinity.
 * Undefined if too few such pods are left.
 */
function assignPodsOn(
  bit: number,
  { bin, rows, amounts }: Pattern,
  types: readonly ItemType[],
): ShapeCount[] | undefined {
  const { binMasks } = bin.binType;
  const items: ShapeCount[] = [];
  let counters: NodeCounters | undefined;
  for (let i = 0; i < rows.length; i++) {
    const { shapes } = types[rows[i]!]!;
    for (let j = 0, wanted = amounts[i]!; wanted > 0; j++) {
      const shape = shapes[j];
      if (!shape) return undefined;
      if (shape.remaining === 0 || (binMasks[shape.binSet]! & (1 << bit)) === 0) continue;
      if (usesCounters(shape)) counters ??= new NodeCounters();
      const count = Math.min(wanted, shape.remaining, counters?.allowance(shape) ?? Infinity);
      if (count <= 0) continue;
      counters?.add(shape, count);
      items.push({ shape, count });
      wanted -= count;
    }
  }
  return items;
}

/** Tries each bin, and so each zone, and keeps the one that takes the hardest and most plentiful shapes. */
function assignPods(pattern: Pattern, types: readonly ItemType[]): ShapeCount[] | undefined {
  let best: ShapeCount[] | undefined;
  let highest = -1;
  for (let bit = 0; bit < pattern.bin.binType.bins.length; bit++) {
    const items = assignPodsOn(bit, pattern, types);
    const score = items?.reduce(
      (sum, { shape, count }) => sum + hardness(shape) * count * (1 + shape.remaining / 1000),
      0,
    );
    if (score !== undefined && score > highest) {
      highest = score;
      best = items;
    }
  }
  return best;
}

/**
 * Packs most of a batch, or nothing if patterns do not suit it. `relaxation` is the packing with fractions of nodes
 * allowed. Solving it writes each shape's value, so it must be the last one that was solved, and for these items.
 */
export function packByPatterns(
  items: readonly ShapeCount[],
  relaxation: LinearRelaxation,
): { filled: FilledNode[]; rest: readonly ShapeCount[] } {
  const maxTypes = Math.min(MAX_ITEM_TYPES, relaxation.nodes);
  const common = relaxation.nodes >= MIN_NODES ? commonItemTypes(items, relaxation, maxTypes) : undefined;
  if (!common) return { filled: [], rest: items };

  for (const { shape, count } of items) shape.remaining = count;
  const filled: FilledNode[] = [];
  let orders = cheapestMix(common, relaxation.ratings)
    .map(({ pattern, nodes }) => ({ pattern, wanted: Math.floor(nodes + ROUNDING) }))
    .filter(({ wanted }) => wanted > 0);
  // Patterns take turns, so that none is left with only the pods that cannot share a node.
  for (; orders.length > 0; orders = orders.filter(({ wanted }) => wanted > 0)) {
    for (const order of orders) {
      const contents = assignPods(order.pattern, common.types);
      if (!contents) {
        order.wanted = 0;
        continue;
      }
      const copies = Math.min(copiesLeft(contents), Math.ceil(order.wanted / 2));
      take(contents, copies);
      order.wanted -= copies;
      filled.push({ binType: order.pattern.bin.binType, items: contents, copies });
    }
  }
  return {
    filled,
    rest: items.filter(({ shape }) => shape.remaining > 0).map(({ shape }) => ({ shape, count: shape.remaining })),
  };
}
