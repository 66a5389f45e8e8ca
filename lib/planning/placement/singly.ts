import { canHold, isAvailable, type NodeGroup } from '../offerings/node-offering.ts';
import type { GroupSet } from '../offerings/offering-set.ts';
import { plus, type Vector } from '../offerings/vectors.ts';
import { openingsFor, roomIn } from './domains.ts';
import type { Draft } from './draft.ts';
import { fillPlanned, seatOnExisting } from './free-room.ts';
import type { Needs } from './needs.ts';
import type { NewNode } from './new-node.ts';
import type { Demand } from './pod-groups.ts';

interface Growth {
  node: NewNode;
  group: NodeGroup;
  extraCost: number;
}

/** How many planned nodes are tried for growth. A pod with hostname affinity tries on until one will do. */
const GROWTH_CANDIDATES = 16;

/**
 * Places what the packer cannot, one pod at a time against the real counts: pods with hostname affinity and those
 * that they follow, and pods that a limit left over. Returns the nodes that it opened or grew.
 */
export function placeSingly(draft: Draft, demand: Demand): NewNode[] {
  const needs = draft.needsOf(demand.shape);
  const changed = new Set<NewNode>();
  while (demand.count > 0) {
    if (seatOnExisting(draft, demand)) continue;
    // A pod that others will follow starts on a node of its own, which can grow for them.
    const own = needs.leads ? openNode(draft, needs) : undefined;
    if (!own && fillPlanned(draft, demand)) continue;
    const node = own ?? growOrOpen(draft, needs) ?? relocate(draft, needs);
    if (!node) break;
    draft.put(node, demand, demand.level, 1);
    changed.add(node);
  }
  return [...changed];
}

/** Starts a node for a spread pod in each domain that has none, before other pods can use up a limit on nodes. */
export function seedDomains(draft: Draft, demand: Demand): void {
  const needs = draft.needsOf(demand.shape);
  const nodes = [...draft.nodes];
  for (const opening of openingsFor(draft, needs)) {
    if (demand.count === 0 || nodes.some(({ group }) => opening.groups.has(group))) continue;
    const node = openNode(draft, needs, [opening]);
    if (node) draft.put(node, demand, demand.level, 1);
  }
}

function growOrOpen(draft: Draft, needs: Needs): NewNode | undefined {
  const growth = cheapestGrowth(draft, needs);
  const opened = openNode(draft, needs);
  if (!growth) return opened;
  if (opened) {
    const { tier, cost } = opened.group;
    const isDemotion = growth.group.tier > growth.node.group.tier;
    if (isDemotion || (growth.group.tier - tier || growth.extraCost - cost) > 0) return opened;
    draft.discard(opened);
  }
  draft.regroup(growth.node, growth.group);
  return growth.node;
}

/** Moves a node that a pod must join into a domain that is open to the pod, if the node's own pods do not mind. */
function relocate(draft: Draft, needs: Needs): NewNode | undefined {
  if (!needs.follows || needs.domainKeys.length === 0) return undefined;
  const openings = openingsFor(draft, needs).filter((opening) => roomIn(draft, needs, opening) > 0);
  const hostRules = needs.shape.topologyRules.filter((rule) => !needs.domainRules.includes(rule));
  for (const node of draft.nodes) {
    if (hostRules.some((rule) => draft.topology.room(rule, node.hostname) === 0)) continue;
    const before = node.group;
    const [size, budgets] = [plus(node.used, needs.size), plus(draft.budgets, before.charges)];
    for (const { groups } of openings) {
      const group = bestGroup(draft, node.allowed.intersect(groups), size, budgets);
      if (!group) continue;
      draft.regroup(node, group);
      if (draft.admittance(node, needs) > 0 && draft.allowedWith(node, needs).has(group)) return node;
      draft.regroup(node, before);
    }
  }
  return undefined;
}

function openNode(draft: Draft, needs: Needs, openings = openingsFor(draft, needs)): NewNode | undefined {
  const groups = openings
    .filter((opening) => roomIn(draft, needs, opening) > 0)
    .flatMap((opening) => bestGroup(draft, opening.groups, needs.size, draft.budgets) ?? [])
    .sort((a, b) => a.tier - b.tier || a.index - b.index);
  for (const group of groups) {
    const node = draft.open(group);
    if (draft.admittance(node, needs) > 0 && draft.allowedWith(node, needs).has(group)) return node;
    draft.discard(node);
  }
  return undefined;
}

function cheapestGrowth(draft: Draft, needs: Needs): Growth | undefined {
  const forSale = draft.market.forSale(needs.allowed, needs.size);
  if (forSale.all.length === 0) return undefined;
  let best: Growth | undefined;
  let tried = 0;
  for (const node of [...draft.nodes].reverse()) {
    if (tried >= GROWTH_CANDIDATES && (best || !needs.follows)) break;
    if (draft.admittance(node, needs) <= 0) continue;
    const allowed = draft.allowedWith(node, needs);
    const groups = node.group.machine.accelerated
      ? allowed.where('available', isAvailable)
      : allowed.intersect(forSale);
    if (groups.all.length === 0) continue;
    tried++;
    const group = bestGroup(draft, groups, plus(node.used, needs.size), plus(draft.budgets, node.group.charges));
    if (!group) continue;
    const extraCost = group.cost - node.group.cost;
    if (!best || (group.tier - best.group.tier || extraCost - best.extraCost) < 0) best = { node, group, extraCost };
  }
  return best;
}

function bestGroup(draft: Draft, groups: GroupSet, size: Vector, budgets: Vector): NodeGroup | undefined {
  return draft.market.bestTier(groups, size, budgets)?.groups.offers.find((group) => canHold(group, size, budgets));
}
