import { canHold, isAvailable, type NodeOffering } from '../offerings/node-offering.ts';
import type { OfferingSet } from '../offerings/offering-set.ts';
import { plus, type Vector } from '../offerings/vectors.ts';
import { domainOptionsFor, roomIn } from './domains.ts';
import type { PlanDraft } from './draft.ts';
import { fillExisting, fillPlanned } from './free-room.ts';
import type { NodeNeeds } from './needs.ts';
import type { NewNode } from './new-node.ts';
import type { PendingGroup } from './pod-groups.ts';

interface Growth {
  node: NewNode;
  offering: NodeOffering;
  extraCost: number;
}

/** How many planned nodes are tried for growth. A pod with hostname affinity tries on until one will do. */
const GROWTH_CANDIDATES = 16;

/**
 * Places what the packer cannot, one pod at a time against the real counts: pods with hostname affinity and the
 * pods that they must join, and pods that a limit left over. Returns the nodes that it added or grew.
 */
export function placeSingly(draft: PlanDraft, pending: PendingGroup): NewNode[] {
  const needs = draft.needsOf(pending.shape);
  const changed = new Set<NewNode>();
  while (pending.count > 0) {
    if (fillExisting(draft, pending)) continue;
    // A pod that others must join starts on a node of its own, which can grow for them.
    const own = needs.isHostAffinityTarget ? addNodeFor(draft, needs) : undefined;
    if (!own && fillPlanned(draft, pending)) continue;
    const node = own ?? growOrAdd(draft, needs) ?? relocate(draft, needs);
    if (!node) break;
    draft.placeOnNew(node, pending, pending.level, 1);
    changed.add(node);
  }
  return [...changed];
}

/** Starts a node for a spread pod in each domain that has none, before other pods can use up a limit on nodes. */
export function seedDomains(draft: PlanDraft, pending: PendingGroup): void {
  const needs = draft.needsOf(pending.shape);
  const nodes = [...draft.nodes];
  for (const option of domainOptionsFor(draft, needs)) {
    if (pending.count === 0 || nodes.some(({ offering }) => option.offerings.has(offering))) continue;
    const node = addNodeFor(draft, needs, [option]);
    if (node) draft.placeOnNew(node, pending, pending.level, 1);
  }
}

function growOrAdd(draft: PlanDraft, needs: NodeNeeds): NewNode | undefined {
  const growth = cheapestGrowth(draft, needs);
  const added = addNodeFor(draft, needs);
  if (!growth) return added;
  if (added) {
    const { tier, cost } = added.offering;
    const isDemotion = growth.offering.tier > growth.node.offering.tier;
    if (isDemotion || (growth.offering.tier - tier || growth.extraCost - cost) > 0) return added;
    draft.removeNode(added);
  }
  draft.changeOffering(growth.node, growth.offering);
  return growth.node;
}

/** Moves a node that a pod must join into a domain that is open to the pod, if the node's own pods do not mind. */
function relocate(draft: PlanDraft, needs: NodeNeeds): NewNode | undefined {
  if (!needs.hasHostAffinity || needs.domainKeys.length === 0) return undefined;
  const options = domainOptionsFor(draft, needs).filter((option) => roomIn(draft, needs, option) > 0);
  const hostRules = needs.shape.topologyRules.filter((rule) => !needs.domainRules.includes(rule));
  for (const node of draft.nodes) {
    if (hostRules.some((rule) => draft.topology.room(rule, node.hostname) === 0)) continue;
    const before = node.offering;
    const [size, remainingLimits] = [plus(node.used, needs.size), plus(draft.remainingLimits, before.limitUsage)];
    for (const { offerings } of options) {
      const offering = bestOffering(draft, node.allowed.intersect(offerings), size, remainingLimits);
      if (!offering) continue;
      draft.changeOffering(node, offering);
      if (draft.roomByTopology(node, needs) > 0 && draft.allowedWith(node, needs).has(offering)) return node;
      draft.changeOffering(node, before);
    }
  }
  return undefined;
}

function addNodeFor(draft: PlanDraft, needs: NodeNeeds, options = domainOptionsFor(draft, needs)): NewNode | undefined {
  const offerings = options
    .filter((option) => roomIn(draft, needs, option) > 0)
    .flatMap((option) => bestOffering(draft, option.offerings, needs.size, draft.remainingLimits) ?? [])
    .sort((a, b) => a.tier - b.tier || a.index - b.index);
  for (const offering of offerings) {
    const node = draft.addNode(offering);
    if (draft.roomByTopology(node, needs) > 0 && draft.allowedWith(node, needs).has(offering)) return node;
    draft.removeNode(node);
  }
  return undefined;
}

function cheapestGrowth(draft: PlanDraft, needs: NodeNeeds): Growth | undefined {
  const purchasable = draft.index.purchasable(needs.allowed, needs.size);
  if (purchasable.all.length === 0) return undefined;
  let best: Growth | undefined;
  let tried = 0;
  for (const node of [...draft.nodes].reverse()) {
    if (tried >= GROWTH_CANDIDATES && (best || !needs.hasHostAffinity)) break;
    if (draft.roomByTopology(node, needs) <= 0) continue;
    const allowed = draft.allowedWith(node, needs);
    const offerings = node.offering.sized.accelerated
      ? allowed.where('available', isAvailable)
      : allowed.intersect(purchasable);
    if (offerings.all.length === 0) continue;
    tried++;
    const offering = bestOffering(
      draft,
      offerings,
      plus(node.used, needs.size),
      plus(draft.remainingLimits, node.offering.limitUsage),
    );
    if (!offering) continue;
    const extraCost = offering.cost - node.offering.cost;
    if (!best || (offering.tier - best.offering.tier || extraCost - best.extraCost) < 0)
      best = { node, offering, extraCost };
  }
  return best;
}

function bestOffering(
  draft: PlanDraft,
  offerings: OfferingSet,
  size: Vector,
  remainingLimits: Vector,
): NodeOffering | undefined {
  return draft.index
    .bestTier(offerings, size, remainingLimits)
    ?.offerings.launchable.find((offering) => canHold(offering, size, remainingLimits));
}
