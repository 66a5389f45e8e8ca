import type { Pod } from '../../../model/objects/pod.ts';
import { seededRandom } from '../../../model/values/random.ts';
import type { NodeState } from '../../../scheduling/node-state.ts';
import { SPREADING } from '../../../scheduling/scheduler/priorities.ts';
import { Scheduler } from '../../../scheduling/scheduler/scheduler.ts';
import type { PodInfo } from '../../../scheduling/shapes.ts';
import type { SolverState } from '../../solver-state.ts';
import { sizeClassOf } from '../rules/eviction-order.ts';

export interface SchedulingOutcome {
  /** The cluster holds these, until the caller takes them off their nodes. */
  bound: { pod: PodInfo; node: NodeState }[];
  /** The first pod that found no node. */
  pending: Pod | undefined;
}

/**
 * Places pods on `nodes` as kube-scheduler would, in the order of a drain. Its scores for preferences outweigh the others,
 * so a pod goes to a node that meets them if there is one.
 *
 * kube-scheduler binds a successor before it can be steered, and spreads pods its own way. So a tight plan can leave
 * one without room, and the node that is then bought for it would set off the next move, without end.
 */
export function simulateKubeScheduler(
  { cluster, shapes, softTaintsExist }: SolverState,
  pods: readonly PodInfo[],
  nodes: readonly NodeState[],
  plannedOnExisting: ReadonlySet<Pod>,
): SchedulingOutcome {
  const scheduler = new Scheduler(cluster, { priorities: SPREADING, random: seededRandom(0) });
  const inEvictionOrder = pods.toSorted(
    (a, b) =>
      Number(plannedOnExisting.has(a.pod)) - Number(plannedOnExisting.has(b.pod)) ||
      sizeClassOf(b.shape.requests) - sizeClassOf(a.shape.requests),
  );
  const bound: SchedulingOutcome['bound'] = [];
  const bestNode = ({ pod, shape }: PodInfo): NodeState | undefined => {
    for (const variant of shapes.variantsOf(shape, softTaintsExist)) {
      const node = scheduler.bestNode({ pod, shape: variant.shape }, nodes);
      if (node) return node;
    }
    return undefined;
  };
  /** Returns the pods that found no node. */
  const schedule = (queue: readonly PodInfo[]): PodInfo[] =>
    queue.filter((pod) => {
      const node = bestNode(pod);
      if (!node) return true;
      cluster.place(pod, node);
      bound.push({ pod, node });
      return false;
    });
  // A pod that a spread or an affinity refused is tried again once the others are bound.
  const [pending] = schedule(schedule(inEvictionOrder));
  return { bound, pending: pending?.pod };
}
