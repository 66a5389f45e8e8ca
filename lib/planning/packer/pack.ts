import { commonSites, setsOf } from './bin-types.ts';
import { packWithin } from './limits.ts';
import type { Load } from './model.ts';
import { intake } from './normalize.ts';
import type { PackedNode, Packing, Problem } from './problem.ts';

/*
 * Vector bin packing with priced bins. A reader can follow a problem through these files:
 *
 *   intake.ts      restates it: one offer for a type's zones, and sizes in small whole units
 *   budgets.ts     keeps to the limits, by calling the next as often as it takes
 *   cheapest.ts    picks the methods that suit the batch:
 *     exact.ts       a few pods: the optimum
 *     valuation.ts   otherwise, first a price for each resource, and so a value for each pod (simplex.ts)
 *     patterns/      many nodes and few sizes: the best mix of ways to fill a node
 *     greedy.ts      what is left: the best node for the money, again and again (shelf.ts, fill.ts)
 *     repair.ts      then the worst of those nodes once more, a few at a time (search.ts)
 *
 * model.ts has the terms that they share.
 */

function nodeOf({ offer, parts, copies }: Load): PackedNode {
  const sites = commonSites(offer, setsOf(parts));
  return {
    bin: offer.bins.find((_, site) => sites & (1 << site))!,
    contents: parts.map(({ shape, count }) => ({ item: shape.item, count })),
    copies,
  };
}

/** Buys nodes for the items, as cheaply as a bounded search can. The same problem gives the same packing. */
export function pack(problem: Problem): Packing {
  const { offers, parts } = intake(problem);
  const nodes = packWithin(problem.budgets, offers, parts).map(nodeOf);
  const unplaced = problem.items.map(({ count }) => count);
  for (const { contents, copies } of nodes) {
    for (let i = 0; i < contents.length; i++) unplaced[contents[i]!.item]! -= contents[i]!.count * copies;
  }
  return { nodes, unplaced };
}
