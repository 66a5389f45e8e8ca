import { conditionOf } from '../../../model/objects/meta.ts';
import { MINUTE } from '../../../model/values/duration.ts';
import type { ClusterNode } from '../../cluster/nodes.ts';
import { isNotReady } from './budgets.ts';

/** With more of the nodes NotReady than this, the fault is unlikely to lie with the nodes. */
const MOST_NOT_READY_PERCENT = 20;

/** A node that fails within this time of opening probably does so because of its image or of a pod. */
export const YOUNG_MS = 30 * MINUTE;

/** Whether a node is NotReady, and became so soon after it opened. */
export function diedYoung(clusterNode: ClusterNode): boolean {
  const { node, claim } = clusterNode;
  const diedAt = node && isNotReady(clusterNode) && conditionOf(node, 'Ready')?.lastTransitionTime;
  const openedAt = claim?.status.openedAt;
  return Boolean(diedAt && openedAt && Date.parse(diedAt) - Date.parse(openedAt) < YOUNG_MS);
}

/** Too many NotReady nodes, of one provisioner or of the whole cluster. */
export interface WideFailure {
  /** All nodes of that provisioner, or of the cluster. */
  nodes: readonly ClusterNode[];
  /** Such as `2 of the 9 nodes of the cluster are NotReady, which is over 20%.` */
  message: string;
}

/** A single NotReady node is never one, however few nodes there are. */
export function wideFailureOf(all: readonly ClusterNode[], provisioner: string): WideFailure | undefined {
  const joined = all.filter(({ node, state }) => node && state !== 'InFlight');
  const scopes = [
    { nodes: joined.filter((node) => node.provisioner === provisioner), of: `provisioner ${provisioner}` },
    { nodes: joined, of: 'the cluster' },
  ];
  for (const { nodes, of } of scopes) {
    const count = nodes.filter(isNotReady).length;
    if (count <= 1 || count * 100 <= nodes.length * MOST_NOT_READY_PERCENT) continue;
    const message = `${count} of the ${nodes.length} nodes of ${of} are NotReady, which is over ${MOST_NOT_READY_PERCENT}%.`;
    return { nodes, message };
  }
  return undefined;
}
