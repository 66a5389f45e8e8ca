import { isDeleting } from '../model/objects/meta.ts';
import type { Pod } from '../model/objects/pod.ts';
import { replicatedWorkloadOf } from '../model/pods.ts';
import { getOrCreate } from '../model/values/collections.ts';
import type { NodeState } from './node-state.ts';

/** The nodes that hold each workload's replicas. Pods that are terminating do not count. */
export class ReplicaCounts {
  readonly #byWorkload = new Map<string, Map<NodeState, number>>();

  constructor(nodes: Iterable<NodeState>) {
    for (const node of nodes) this.countNode(node, 1);
  }

  of(workload: string): ReadonlyMap<NodeState, number> {
    return this.#byWorkload.get(workload) ?? new Map();
  }

  countNode(node: NodeState, sign: 1 | -1): void {
    for (const { pod } of node.pods) this.count(pod, node, sign);
  }

  count(pod: Pod, node: NodeState, sign: 1 | -1): void {
    const workload = replicatedWorkloadOf(pod);
    if (workload === undefined || isDeleting(pod)) return;
    const byNode = getOrCreate(this.#byWorkload, workload, () => new Map<NodeState, number>());
    const count = (byNode.get(node) ?? 0) + sign;
    if (count === 0) byNode.delete(node);
    else byNode.set(node, count);
  }
}
