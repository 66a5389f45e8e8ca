import { groupBy, sumBy } from '../../lib/model/values/collections.ts';

interface PlannedNode {
  zone: string;
  pricePerHour: number;
  /** Each is named for its workload, with `-NUMBER` after it. */
  pods: readonly string[];
}

export interface ReplicaSpread {
  /** How many workloads have several replicas, and how many of those have them all on one node, or in one zone. */
  workloads: number;
  onOneNode: number;
  inOneZone: number;
  /** Of the bill. */
  largestZoneShare: number;
}

/** How well a plan for an empty cluster keeps replicas apart. */
export function spreadOf(nodes: readonly PlannedNode[]): ReplicaSpread {
  const pods = nodes.flatMap((node) => node.pods.map((name) => ({ node, workload: name.replace(/-\d+$/, '') })));
  const workloads = [...groupBy(pods, ({ workload }) => workload).values()].filter(({ length }) => length > 1);
  const allInOne = (domainOf: (node: PlannedNode) => unknown): number =>
    workloads.filter((replicas) => new Set(replicas.map(({ node }) => domainOf(node))).size === 1).length;
  const billOf = (some: readonly PlannedNode[]): number => sumBy(some, ({ pricePerHour }) => pricePerHour);
  return {
    workloads: workloads.length,
    onOneNode: allInOne((node) => node),
    inOneZone: allInOne(({ zone }) => zone),
    largestZoneShare: Math.max(...[...groupBy(nodes, ({ zone }) => zone).values()].map(billOf)) / billOf(nodes),
  };
}
