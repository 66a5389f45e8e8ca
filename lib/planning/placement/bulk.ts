import { getOrCreate } from '../../model/values/collections.ts';
import { seededRandom } from '../../model/values/random.ts';
import { capsOf } from '../offerings/host-counts.ts';
import { assignDomains, type Lot, type Step } from './domains.ts';
import type { Draft } from './draft.ts';
import { narrowOrders } from './expanders.ts';
import type { NewNode } from './new-node.ts';
import { cheapestNodes, type Order } from './packing.ts';
import type { Demand } from './pod-groups.ts';
import { shrink } from './resizing.ts';

/** Room that the packer has set aside for a lot on one node. */
interface Berth {
  node: NewNode;
  count: number;
}

const SEED = 1;

/** Buys nodes for many pods at once: gives them domains, packs tier after tier, then places them. Returns the nodes. */
export function buyInBulk(draft: Draft, demands: readonly Demand[]): NewNode[] {
  const { lots, steps } = assignDomains(draft, demands);
  const { berths, nodes } = buyFor(draft, lots);
  embark(draft, steps, berths);
  const underfilled = new Set([...berths.values()].flat().map(({ node }) => node));
  for (const node of underfilled) {
    if (node.contents.length === 0) draft.discard(node);
    else shrink(draft, node);
  }
  return nodes.filter((node) => draft.nodes.has(node));
}

/** Buys nodes that would hold these pods, and leaves them empty. */
export function openNodesFor(draft: Draft, demands: readonly Demand[]): NewNode[] {
  return buyFor(draft, assignDomains(draft, demands).lots).nodes;
}

function buyFor(draft: Draft, lots: readonly Lot[]): { berths: Map<Lot, Berth[]>; nodes: NewNode[] } {
  const { market } = draft;
  const random = seededRandom(SEED);
  const left = new Map(lots.map((lot) => [lot, lot.count]));
  const berths = new Map<Lot, Berth[]>();
  const nodes: NewNode[] = [];
  for (;;) {
    const orders: Order<Lot>[] = [];
    for (const [lot, count] of left) {
      const { size, shape } = lot.needs;
      const best = count > 0 && market.bestTier(lot.groups, size, draft.budgets);
      if (best) orders.push({ lot, count, size, rules: capsOf(shape), priority: shape.priority, groups: best.groups });
    }
    const chosen = market.chain && orders.length > 0 ? narrowOrders(draft, orders, market.chain, random) : orders;
    const purchases = chosen.length > 0 ? cheapestNodes(chosen, draft.budgets) : [];
    if (purchases.length === 0) return { berths, nodes };
    for (const { group, contents } of purchases) {
      const node = draft.open(group);
      nodes.push(node);
      for (const { lot, count } of contents) {
        getOrCreate(berths, lot, () => []).push({ node, count });
        left.set(lot, (left.get(lot) ?? 0) - count);
      }
    }
  }
}

/**
 * Places the pods in the order in which they got their domains, checking each against those really placed. When a
 * limit left some without a node, others' rules may no longer hold, and they stay out too. Their berths remain.
 */
function embark(draft: Draft, steps: readonly Step[], berths: Map<Lot, Berth[]>): void {
  for (const step of steps) {
    if ('lot' in step) board(draft, step.lot, step.count, berths);
    else if (draft.existing.fits(step.demand.shapeAt(step.vacancy.level), step.vacancy.node)) {
      draft.seat(step.demand, step.vacancy);
    }
  }
  for (let boarded = 1; boarded > 0; ) {
    boarded = 0;
    for (const lot of berths.keys()) boarded += board(draft, lot, lot.count, berths);
  }
}

function board(draft: Draft, lot: Lot, most: number, berths: Map<Lot, Berth[]>): number {
  const own = berths.get(lot) ?? [];
  let left = most;
  for (let berth = own.at(-1); berth && left > 0; berth = own.at(-1)) {
    const count = Math.min(left, berth.count, draft.admittance(berth.node, lot.needs));
    if (count <= 0 || !draft.allowedWith(berth.node, lot.needs).has(berth.node.group)) break;
    draft.put(berth.node, lot.demand, lot.level, count);
    left -= count;
    berth.count -= count;
    if (berth.count === 0) own.pop();
  }
  if (own.length === 0) berths.delete(lot);
  return most - left;
}
