import { cheapestMix } from './column-generation.ts';
import { copiesLeft, type Load, type Part, take } from './model.ts';
import { isCounted, Tallies } from './node-counters.ts';
import type { Pattern } from './pattern-builder.ts';
import { commonKinds, hardness, type Kind } from './pattern-rows.ts';
import type { Valuation } from './relaxation.ts';

/*
 * For a batch of many nodes and few sizes. Filled one by one, its first nodes would use up the pods that fill gaps
 * well and leave the awkward ones to the last. So the patterns of all nodes are chosen together.
 */

const MOST_KINDS = 200;
/** With fewer nodes than this, or than kinds, too much of the mix is lost in rounding it to whole ones. */
const LEAST_NODES = 8;
/** Added before rounding down: a pattern that nearly gets another node does get it, if there are pods for it. */
const ROUNDING = 0.3;

/** Real pods for every place in a pattern, on one of its offer's bins, the hardest first. */
function castAt(site: number, { frame, rows, amounts }: Pattern, kinds: readonly Kind[]): Part[] | undefined {
  const { sites } = frame.offer;
  const parts: Part[] = [];
  let tallies: Tallies | undefined;
  for (let i = 0; i < rows.length; i++) {
    const { shapes } = kinds[rows[i]!]!;
    for (let j = 0, wanted = amounts[i]!; wanted > 0; j++) {
      const shape = shapes[j];
      if (!shape) return undefined;
      if (shape.left === 0 || (sites[shape.binSet]! & (1 << site)) === 0) continue;
      if (isCounted(shape)) tallies ??= new Tallies();
      const count = Math.min(wanted, shape.left, tallies?.allowance(shape) ?? Infinity);
      if (count <= 0) continue;
      tallies?.add(shape, count);
      parts.push({ shape, count });
      wanted -= count;
    }
  }
  return parts;
}

/** Chooses the bin on which the pattern takes the hardest pods, and of those the most plentiful. */
function cast(pattern: Pattern, kinds: readonly Kind[]): Part[] | undefined {
  let best: Part[] | undefined;
  let highest = -1;
  for (let site = 0; site < pattern.frame.offer.bins.length; site++) {
    const parts = castAt(site, pattern, kinds);
    const relief = parts?.reduce((sum, { shape, count }) => sum + hardness(shape) * count * (1 + shape.left / 1000), 0);
    if (relief !== undefined && relief > highest) {
      highest = relief;
      best = parts;
    }
  }
  return best;
}

/** Packs most of a batch, or nothing if it is not of that sort. `valuation` must be the parts' latest. */
export function packByPatterns(parts: readonly Part[], valuation: Valuation): { loads: Load[]; rest: readonly Part[] } {
  const mostKinds = Math.min(MOST_KINDS, valuation.nodes);
  const common = valuation.nodes >= LEAST_NODES ? commonKinds(parts, valuation, mostKinds) : undefined;
  if (!common) return { loads: [], rest: parts };

  for (const { shape, count } of parts) shape.left = count;
  const loads: Load[] = [];
  let orders = cheapestMix(common, valuation.quotes)
    .map(({ pattern, nodes }) => ({ pattern, wanted: Math.floor(nodes + ROUNDING) }))
    .filter(({ wanted }) => wanted > 0);
  // Patterns take turns, so that none is left with only the pods that cannot share a node.
  for (; orders.length > 0; orders = orders.filter(({ wanted }) => wanted > 0)) {
    for (const order of orders) {
      const contents = cast(order.pattern, common.kinds);
      if (!contents) {
        order.wanted = 0;
        continue;
      }
      const copies = Math.min(copiesLeft(contents), Math.ceil(order.wanted / 2));
      take(contents, copies);
      order.wanted -= copies;
      loads.push({ offer: order.pattern.frame.offer, parts: contents, copies });
    }
  }
  return {
    loads,
    rest: parts.filter(({ shape }) => shape.left > 0).map(({ shape }) => ({ shape, count: shape.left })),
  };
}
