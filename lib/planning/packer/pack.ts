import { binSetsOf, commonBins } from './bin-types.ts';
import { packWithinLimits } from './limits.ts';
import type { FilledNode } from './model.ts';
import { normalize } from './normalize.ts';
import type { PackedBin, Packing, PackingProblem } from './problem.ts';

/*
 * Vector bin packing with variable-sized, priced bins: pods are the items, and nodes are the bins. A problem passes
 * through these files:
 *
 *   normalize.ts   merges bins that differ only by zone into bin types, and scales sizes down
 *   limits.ts      keeps the packing within the limits, by calling cheapest.ts as often as needed
 *   cheapest.ts    picks the algorithms that suit the batch:
 *     exact.ts              for a few pods, the optimum by dynamic programming
 *     relaxation.ts         otherwise, first an LP relaxation, for a lower bound and a value for each pod
 *     pack-by-patterns.ts   for many nodes and few pod sizes, column generation
 *     greedy.ts             for the rest, one node at a time
 *     local-search.ts       then repacks the most wasteful of those nodes
 *
 * model.ts defines the terms that they share.
 */

function nodeOf({ binType, items, copies }: FilledNode): PackedBin {
  const binMasks = commonBins(binType, binSetsOf(items));
  return {
    bin: binType.bins.find((_, bit) => binMasks & (1 << bit))!,
    contents: items.map(({ shape, count }) => ({ item: shape.index, count })),
    copies,
  };
}

/** Chooses nodes for the items, as cheaply as a bounded search can. The same problem gives the same packing. */
export function pack(problem: PackingProblem): Packing {
  const { binTypes, items } = normalize(problem);
  const nodes = packWithinLimits(problem.remainingLimits, binTypes, items).map(nodeOf);
  const unplaced = problem.items.map(({ count }) => count);
  for (const { contents, copies } of nodes) {
    for (let i = 0; i < contents.length; i++) unplaced[contents[i]!.item]! -= contents[i]!.count * copies;
  }
  return { nodes, unplaced };
}
