import type { Snapshot } from '../../model/snapshot.ts';
import { LABEL } from '../../model/values/names.ts';
import { parseQuantity } from '../../model/values/quantity.ts';
import type { ClusterNode } from '../cluster/nodes.ts';

export interface LearnedMemory {
  capacityBytes?: number;
  /** Known only while a node of the type exists. It shows what user data reserves behind the template's back. */
  allocatableBytes?: number;
}

/** What real nodes of one template reported, by instance type. Of several nodes, the smallest counts. */
export function learnedMemory(
  template: string,
  { observations, provisioners }: Snapshot,
  nodes: readonly ClusterNode[],
): Map<string, LearnedMemory> {
  const users = new Set(provisioners.filter(({ spec }) => spec.nodeTemplate === template).map((p) => p.metadata.name));
  const learned = new Map<string, LearnedMemory>();
  for (const { node, claim, provisioner = '', labels } of nodes) {
    const type = labels[LABEL.instanceType];
    const { capacity, allocatable } = node?.status ?? {};
    if (!(claim ? claim.spec.nodeTemplate === template : users.has(provisioner)) || !type) continue;
    const known = learned.get(type);
    const capacityBytes = least(parseQuantity(capacity?.memory ?? 0), known?.capacityBytes);
    const allocatableBytes = least(parseQuantity(allocatable?.memory ?? 0), known?.allocatableBytes);
    if (capacityBytes || allocatableBytes) learned.set(type, { capacityBytes, allocatableBytes });
  }
  for (const { nodeTemplate, instanceType, memoryCapacityBytes } of observations) {
    if (nodeTemplate !== template || learned.has(instanceType)) continue;
    learned.set(instanceType, { capacityBytes: memoryCapacityBytes });
  }
  return learned;
}

/** A figure of 0 is one that the node has not reported. */
function least(reported: number, known: number | undefined): number | undefined {
  return reported > 0 ? Math.min(reported, known ?? Infinity) : known;
}
