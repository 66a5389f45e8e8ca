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
 * Lets the packer join nodes that were added pod by pod, taking each one's contents as a single item. Pods that must
 * share a node thus stay together, and still get large, cheap nodes.
 */
export function packTogether(draft: PlanDraft, nodes: readonly NewNode[]): void {
  if (nodes.length < LEAST_NODES) return;
  for (const { offering, contents } of cheapestNodes(nodes.map(packRequestFor), remainingLimitsWithout(draft, nodes))) {
    const merged = contents.map(({ item }) => item);
    const [first, ...others] = merged;
    if (!first || !isBetterAsOne(draft, merged, offering)) continue;
    for (const other of others) draft.merge(other, first, offering);
  }
}

function packRequestFor(node: NewNode): PackRequest<NewNode> {
  const substitutes = substitutesFor(node.offering, node.allowed);
  const offerings = node.offering.lowSpotDiversity
    ? substitutes
    : substitutes.where('diverse', ({ lowSpotDiversity }) => !lowSpotDiversity);
  return { item: node, count: 1, offerings, size: node.used, rules: node.counts.asOneItem(), priority: 0 };
}

function isBetterAsOne(draft: PlanDraft, merged: readonly NewNode[], offering: NodeOffering): boolean {
  const counts = new HostCounts();
  for (const node of merged) {
    if (!counts.canShareNodeWith(node.counts)) return false;
    for (const { shape, pods } of node.contents) counts.add(shape, pods.length);
  }
  const isCheaper = offering.cost <= sumBy(merged, (node) => node.offering.cost);
  return isCheaper && fitsIn(offering.limitUsage, remainingLimitsWithout(draft, merged));
}

function remainingLimitsWithout({ remainingLimits }: PlanDraft, nodes: readonly NewNode[]): Vector {
  return nodes.reduce((left, { offering }) => plus(left, offering.limitUsage), remainingLimits);
}
