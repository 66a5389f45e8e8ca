import { sumBy } from '../../model/values/collections.ts';
import { HostCounts } from '../offerings/host-counts.ts';
import type { NodeGroup } from '../offerings/node-offering.ts';
import { fitsIn, plus, type Vector } from '../offerings/vectors.ts';
import type { Draft } from './draft.ts';
import type { NewNode } from './new-node.ts';
import { cheapestNodes, type Order } from './packing.ts';
import { standInsFor } from './resizing.ts';

/** Fewer are quicker to merge in pairs. */
const LEAST_NODES = 4;

/**
 * Lets the packer join nodes that were opened pod by pod, taking each one's contents as a single item. Pods that must
 * share a node thus stay together, and still get large, cheap nodes.
 */
export function repack(draft: Draft, nodes: readonly NewNode[]): void {
  if (nodes.length < LEAST_NODES) return;
  for (const { group, contents } of cheapestNodes(nodes.map(orderFor), budgetsWithout(draft, nodes))) {
    const members = contents.map(({ lot }) => lot);
    const [first, ...others] = members;
    if (!first || !isBetterAsOne(draft, members, group)) continue;
    for (const other of others) draft.merge(other, first, group);
  }
}

function orderFor(node: NewNode): Order<NewNode> {
  const standIns = standInsFor(node.group, node.allowed);
  const groups = node.group.thin ? standIns : standIns.where('diverse', ({ thin }) => !thin);
  return { lot: node, count: 1, groups, size: node.used, rules: node.counts.asOneItem(), priority: 0 };
}

function isBetterAsOne(draft: Draft, members: readonly NewNode[], group: NodeGroup): boolean {
  const counts = new HostCounts();
  for (const member of members) {
    if (!counts.agreesWith(member.counts)) return false;
    for (const { shape, pods } of member.contents) counts.add(shape, pods.length);
  }
  const isCheaper = group.cost <= sumBy(members, (member) => member.group.cost);
  return isCheaper && fitsIn(group.charges, budgetsWithout(draft, members));
}

function budgetsWithout({ budgets }: Draft, nodes: readonly NewNode[]): Vector {
  return nodes.reduce((left, { group }) => plus(left, group.charges), budgets);
}
