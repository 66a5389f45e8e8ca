import { canHold, isAvailable, type NodeGroup } from '../offerings/node-offering.ts';
import type { GroupSet } from '../offerings/offering-set.ts';
import { plus, type Vector } from '../offerings/vectors.ts';
import type { Draft } from './draft.ts';
import type { NewNode } from './new-node.ts';

/** Bounds the search for nodes to merge, so that it stays a small part of a large plan. */
const PARTNERS_PER_NODE = 32;
const MOST_PAIRS = 4000;

/** The groups that may stand in for one without going against weights, priorities or the rule on accelerators. */
export function standInsFor(original: NodeGroup, groups: GroupSet): GroupSet {
  const accelerated = original.machine.accelerated || original.companions.some(({ machine }) => machine.accelerated);
  return groups.where(
    `stand-ins ${original.tier} ${accelerated}`,
    (group) => isAvailable(group) && group.tier <= original.tier && (accelerated || !group.machine.accelerated),
  );
}

/** Makes a node that did not get all its pods no larger than it has to be. */
export function shrink(draft: Draft, node: NewNode): void {
  const budgets = plus(draft.budgets, node.group.charges);
  const smaller = cheapest(standInsFor(node.group, node.allowed), node.used, budgets, node.group.cost, node.group.thin);
  if (smaller && smaller.cost < node.group.cost) draft.regroup(node, smaller);
}

/** Merges each of these nodes into another planned one wherever one node for both costs no more than the two. */
export function mergeIntoOthers(draft: Draft, nodes: readonly NewNode[]): void {
  let pairs = 0;
  for (const node of nodes) {
    if (pairs >= MOST_PAIRS) return;
    const partners = partnersOf(draft, node);
    pairs += Math.max(1, partners.length);
    let best: { partner: NewNode; group: NodeGroup; saving: number } | undefined;
    for (const partner of partners) {
      const group = groupForBoth(draft, node, partner);
      const saving = node.group.cost + partner.group.cost - (group?.cost ?? 0);
      if (group && saving > (best?.saving ?? -Infinity)) best = { partner, group, saving };
    }
    if (best) draft.merge(node, best.partner, best.group);
  }
}

function partnersOf(draft: Draft, node: NewNode): NewNode[] {
  const partners: NewNode[] = [];
  for (const other of [...draft.nodes].reverse()) {
    if (other === node || other.group.tier !== node.group.tier || !node.counts.agreesWith(other.counts)) continue;
    if (node.allowed.intersect(other.allowed).all.length > 0) partners.push(other);
    if (partners.length === PARTNERS_PER_NODE) break;
  }
  return partners;
}

function groupForBoth(draft: Draft, a: NewNode, b: NewNode): NodeGroup | undefined {
  const groups = standInsFor(a.group.machine.accelerated ? a.group : b.group, a.allowed.intersect(b.allowed));
  const budgets = plus(plus(draft.budgets, a.group.charges), b.group.charges);
  return cheapest(groups, plus(a.used, b.used), budgets, a.group.cost + b.group.cost, a.group.thin || b.group.thin);
}

const ROUNDING = 1e-9;

function cheapest(
  groups: GroupSet,
  size: Vector,
  budgets: Vector,
  mostCost: number,
  mayBeThin: boolean,
): NodeGroup | undefined {
  for (const group of groups.offers) {
    if (group.cost > mostCost + ROUNDING) break;
    if ((mayBeThin || !group.thin) && canHold(group, size, budgets)) return group;
  }
  return undefined;
}
