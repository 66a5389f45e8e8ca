import { sumBy } from '../../model/values/collections.ts';
import { HostCounts } from '../offerings/host-counts.ts';
import type { NodeOffering } from '../offerings/node-offering.ts';
import { fitsIn, plus, type Vector } from '../offerings/vectors.ts';
import type { PlanDraft } from './draft.ts';
import type { NewNode } from './new-node.ts';
import { cheapestNodes, type PackRequest } from './packing.ts';
import { substitutesFor } from './resizing.ts';

/** Fewer are quicker to merge in pairs. */
const LEAST_NODES = 4;

/**
 * Lets the packer join nodes that were opened pod by pod, taking each one's contents as a single item. Pods that must
 * share a node thus stay together, and still get large, cheap nodes.
 */
export function packTogether(draft: PlanDraft, nodes: readonly NewNode[]): void {
  if (nodes.length < LEAST_NODES) return;
  for (const { offering, contents } of cheapestNodes(nodes.map(orderFor), budgetsWithout(draft, nodes))) {
    const members = contents.map(({ item }) => item);
    const [first, ...others] = members;
    if (!first || !isBetterAsOne(draft, members, offering)) continue;
    for (const other of others) draft.merge(other, first, offering);
  }
}

function orderFor(node: NewNode): PackRequest<NewNode> {
  const substitutes = substitutesFor(node.offering, node.allowed);
  const offerings = node.offering.lowSpotDiversity
    ? substitutes
    : substitutes.where('diverse', ({ lowSpotDiversity }) => !lowSpotDiversity);
  return { item: node, count: 1, offerings, size: node.used, rules: node.counts.asOneItem(), priority: 0 };
}

function isBetterAsOne(draft: PlanDraft, members: readonly NewNode[], offering: NodeOffering): boolean {
  const counts = new HostCounts();
  for (const member of members) {
    if (!counts.canShareNodeWith(member.counts)) return false;
    for (const { shape, pods } of member.contents) counts.add(shape, pods.length);
  }
  const isCheaper = offering.cost <= sumBy(members, (member) => member.offering.cost);
  return isCheaper && fitsIn(offering.limitUsage, budgetsWithout(draft, members));
}

function budgetsWithout({ remainingLimits }: PlanDraft, nodes: readonly NewNode[]): Vector {
  return nodes.reduce((left, { offering }) => plus(left, offering.limitUsage), remainingLimits);
}
