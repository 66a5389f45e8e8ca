import { cheapestBinTypeFor } from './bin-types.ts';
import { type BinType, type FilledNode, type ShapeCount, TOLERANCE } from './model.ts';

/*
 * The cheapest packing of a few pods, by dynamic programming over all subsets of them: the best cost of a subset is the
 * least, over the ways to fill one node from it, of that node's price plus the best cost of the rest. A subset is
 * encoded as a mixed-radix number whose digits say how many pods of each shape it holds.
 */

/** About how many steps `packExactly` would take. */
export function exactSteps(items: readonly ShapeCount[]): number {
  const STEPS_PER_SUBSET = 40;
  let subsets = 1;
  let splits = 1;
  for (let i = 0; i < items.length && splits < Infinity; i++) {
    subsets *= items[i]!.count + 1;
    splits *= ((items[i]!.count + 1) * (items[i]!.count + 2)) / 2;
  }
  return subsets * STEPS_PER_SUBSET + splits;
}

function itemsIn(subset: number, items: readonly ShapeCount[]): ShapeCount[] {
  const selected: ShapeCount[] = [];
  for (let i = 0, rest = subset; rest > 0; i++) {
    const { shape, count: most } = items[i]!;
    const count = rest % (most + 1);
    if (count > 0) selected.push({ shape, count });
    rest = (rest - count) / (most + 1);
  }
  return selected;
}

/** Each shape must fit on some bin type by itself. */
export function packExactly(binTypes: readonly BinType[], items: readonly ShapeCount[]): FilledNode[] {
  const digitValues = [1];
  for (const { count } of items) digitValues.push(digitValues.at(-1)! * (count + 1));
  const subsets = digitValues.at(-1)!;
  const binTypeOf: (BinType | undefined)[] = [undefined];
  const cheapest = new Float64Array(subsets).fill(Infinity, 1);
  /** By subset: the pods on one node of its cheapest packing, also as a subset. */
  const firstNode = new Int32Array(subsets);
  const counts = new Int32Array(items.length);
  const onNode = new Int32Array(items.length);

  for (let subset = 1; subset < subsets; subset++) {
    let digit = 0;
    while (counts[digit] === items[digit]!.count) counts[digit++] = 0;
    counts[digit]!++;
    binTypeOf.push(cheapestBinTypeFor(binTypes, itemsIn(subset, items)));
    onNode.set(counts);
    // Counts down through the subsets of this subset. Some node must hold a pod of its last shape, so only such nodes
    // are tried as the first.
    for (let node = subset, last = digitValues[counts.findLastIndex(Boolean)]!; node >= last; ) {
      const cost = (binTypeOf[node]?.price ?? Infinity) + cheapest[subset - node]!;
      if (cost < cheapest[subset]! - TOLERANCE) {
        cheapest[subset] = cost;
        firstNode[subset] = node;
      }
      for (digit = 0; onNode[digit] === 0; digit++) {
        onNode[digit] = counts[digit]!;
        node += counts[digit]! * digitValues[digit]!;
      }
      onNode[digit]!--;
      node -= digitValues[digit]!;
    }
  }

  const filled: FilledNode[] = [];
  for (let rest = subsets - 1; rest > 0; rest -= firstNode[rest]!) {
    filled.push({ binType: binTypeOf[firstNode[rest]!]!, items: itemsIn(firstNode[rest]!, items), copies: 1 });
  }
  return filled;
}
