import { getOrCreate } from '../../model/values/collections.ts';
import { seededRandom } from '../../model/values/random.ts';
import { capsOf } from '../offerings/host-counts.ts';
import { assignDomains, type DomainPodGroup, type DomainStep } from './domains.ts';
import type { PlanDraft } from './draft.ts';
import { applyExpanders } from './expanders.ts';
import type { NewNode } from './new-node.ts';
import { cheapestNodes, type PackRequest } from './packing.ts';
import type { PendingGroup } from './pod-groups.ts';
import { shrink } from './resizing.ts';

/** Room that the packer has set aside on one node for the pods of a `DomainPodGroup`. */
interface Allocation {
  node: NewNode;
  count: number;
}

const SEED = 1;

/** Buys nodes for many pods at once: gives them domains, packs tier after tier, then places them. Returns the nodes. */
export function buyInBulk(draft: PlanDraft, pendingGroups: readonly PendingGroup[]): NewNode[] {
  const { domainGroups, steps } = assignDomains(draft, pendingGroups);
  const { allocations, nodes } = packOntoNewNodes(draft, domainGroups);
  assignAll(draft, steps, allocations);
  const underfilled = new Set([...allocations.values()].flat().map(({ node }) => node));
  for (const node of underfilled) {
    if (node.contents.length === 0) draft.removeNode(node);
    else shrink(draft, node);
  }
  return nodes.filter((node) => draft.nodes.has(node));
}

/**
 * Adds the cheapest empty nodes that would hold these items, and says which go where. Each item gets the best tier that
 * the limits still allow, so the packer runs again for as long as it leaves some out and buys something.
 */
export function packOntoNewNodes<Item extends Pick<DomainPodGroup, 'needs' | 'offerings' | 'count'>>(
  draft: PlanDraft,
  items: readonly Item[],
): { allocations: Map<Item, Allocation[]>; nodes: NewNode[] } {
  const { index } = draft;
  const random = seededRandom(SEED);
  const left = new Map(items.map((item) => [item, item.count]));
  const allocations = new Map<Item, Allocation[]>();
  const nodes: NewNode[] = [];
  for (;;) {
    const requests: PackRequest<Item>[] = [];
    for (const [item, count] of left) {
      const { size, shape } = item.needs;
      const best = count > 0 && index.bestTier(item.offerings, size, draft.remainingLimits);
      if (!best) continue;
      requests.push({ item, count, size, rules: capsOf(shape), priority: shape.priority, offerings: best.offerings });
    }
    const chosen =
      index.expanders && requests.length > 0 ? applyExpanders(draft, requests, index.expanders, random) : requests;
    const packed = chosen.length > 0 ? cheapestNodes(chosen, draft.remainingLimits) : [];
    if (packed.length === 0) return { allocations, nodes };
    for (const { offering, contents } of packed) {
      const node = draft.addNode(offering);
      nodes.push(node);
      for (const { item, count } of contents) {
        getOrCreate(allocations, item, () => []).push({ node, count });
        left.set(item, (left.get(item) ?? 0) - count);
      }
    }
  }
}

/**
 * Places the pods in the order in which they got their domains, checking each against those really placed. When a
 * limit left some without a node, others' rules may no longer hold, and they stay out too. Their allocations remain.
 */
function assignAll(
  draft: PlanDraft,
  steps: readonly DomainStep[],
  allocations: Map<DomainPodGroup, Allocation[]>,
): void {
  for (const step of steps) {
    if ('domainGroup' in step) assignGroup(draft, step.domainGroup, step.count, allocations);
    else if (draft.existing.fits(step.pending.shapeAt(step.fit.level), step.fit.node)) {
      draft.placeOnExisting(step.pending, step.fit);
    }
  }
  for (let assigned = 1; assigned > 0; ) {
    assigned = 0;
    for (const domainGroup of allocations.keys())
      assigned += assignGroup(draft, domainGroup, domainGroup.count, allocations);
  }
}

function assignGroup(
  draft: PlanDraft,
  domainGroup: DomainPodGroup,
  most: number,
  allocations: Map<DomainPodGroup, Allocation[]>,
): number {
  const own = allocations.get(domainGroup) ?? [];
  let left = most;
  for (let allocation = own.at(-1); allocation && left > 0; allocation = own.at(-1)) {
    const count = Math.min(left, allocation.count, draft.roomByTopology(allocation.node, domainGroup.needs));
    if (count <= 0 || !draft.allowedWith(allocation.node, domainGroup.needs).has(allocation.node.offering)) break;
    draft.placeOnNew(allocation.node, domainGroup.pending, domainGroup.level, count);
    left -= count;
    allocation.count -= count;
    if (allocation.count === 0) own.pop();
  }
  if (own.length === 0) allocations.delete(domainGroup);
  return most - left;
}
