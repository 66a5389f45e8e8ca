import type { Pod } from '../../../model/objects/pod.ts';
import { seededRandom } from '../../../model/values/random.ts';
import type { ClusterState } from '../../../scheduling/cluster-state.ts';
import type { NodeState } from '../../../scheduling/node-state.ts';
import { SPREADING } from '../../../scheduling/scheduler/priorities.ts';
import { Scheduler } from '../../../scheduling/scheduler/scheduler.ts';
import type { PodInfo } from '../../../scheduling/shapes.ts';
import { sizeClassOf } from '../rules/eviction-order.ts';

/**
 * Places pods on `nodes` as kube-scheduler would, in the order of a drain, and returns the first that finds no node.
 * The cluster is left as it was.
 *
 * kube-scheduler binds a successor before it can be steered, and spreads pods its own way. So a tight plan can leave
 * one without room, and the node that is then bought for it would set off the next move, without end.
 */
export function simulateKubeScheduler(
  cluster: ClusterState,
  pods: readonly PodInfo[],
  nodes: readonly NodeState[],
  plannedOnExisting: ReadonlySet<Pod>,
): Pod | undefined {
  const scheduler = new Scheduler(cluster, { priorities: SPREADING, random: seededRandom(0) });
  const inEvictionOrder = pods.toSorted(
    (a, b) =>
      Number(plannedOnExisting.has(a.pod)) - Number(plannedOnExisting.has(b.pod)) ||
      sizeClassOf(b.shape.requests) - sizeClassOf(a.shape.requests),
  );
  const placed: [PodInfo, NodeState][] = [];
  /** Returns the pods that found no node. */
  const schedule = (queue: readonly PodInfo[]): PodInfo[] =>
    queue.filter((pod) => {
      const node = scheduler.bestNode(pod, nodes);
      if (!node) return true;
      cluster.place(pod, node);
      placed.push([pod, node]);
      return false;
    });
  // A pod that a spread or an affinity refused is tried again once the others are bound.
  const [pending] = schedule(schedule(inEvictionOrder));
  for (const [pod, node] of placed) cluster.unplace(pod, node);
  return pending?.pod;
}
