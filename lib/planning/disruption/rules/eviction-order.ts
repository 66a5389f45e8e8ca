import type { Pod } from '../../../model/objects/pod.ts';
import { workloadOf } from '../../../model/pods.ts';
import { podRequests } from '../../../model/requests.ts';
import { groupBy } from '../../../model/values/collections.ts';
import { bulkOf, type Resources } from '../../../model/values/resources.ts';

/** Where a simulation put some of a leaving node's pods. */
export interface PlannedDestination {
  workload: string;
  pods: number;
  /** Whether that node was bought for the move. */
  replacement?: boolean;
}

/**
 * Splits a drain's pods into waves, to be evicted one after another. kube-scheduler binds a successor before anyone can
 * nominate it, and favours the emptiest node. So the pods that a replacement was bought for go first, and fill it, and
 * then the rest. Both go from large to small, so that no small pod takes the only gap that holds a large one.
 */
export function evictionWaves(pods: readonly Pod[], destinations: readonly PlannedDestination[] = []): Pod[][] {
  if (destinations.length === 0) return [[...pods]];
  const forGaps = new Map<string, number>();
  for (const { workload, pods: count, replacement } of destinations) {
    if (!replacement) forGaps.set(workload, (forGaps.get(workload) ?? 0) + count);
  }
  // Counted from the end, so that the answer holds when earlier waves have left.
  const replicas = [...groupBy(pods, workloadOf)].map(([workload, all]) => ({ all, last: forGaps.get(workload) ?? 0 }));
  const first = replicas.flatMap(({ all, last }) => all.slice(last));
  const rest = replicas.flatMap(({ all, last }) => all.slice(0, last));
  return [...bySize(first), ...bySize(rest)];
}

function bySize(pods: readonly Pod[]): Pod[][] {
  const classes = groupBy(pods, (pod) => sizeClassOf(podRequests(pod)));
  return [...classes].sort(([a], [b]) => b - a).map(([, wave]) => wave);
}

/** Pods of one class are within a factor of two of each other in size. */
export function sizeClassOf(requests: Resources): number {
  return Math.floor(Math.log2(1 + bulkOf(requests)));
}
