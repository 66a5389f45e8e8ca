import type { Pod } from '../../lib/model/objects/pod.ts';
import type { Snapshot } from '../../lib/model/snapshot.ts';
import { type Random, seededRandom } from '../../lib/model/values/random.ts';
import { type ClusterState, clusterStateOf } from '../../lib/scheduling/cluster-state.ts';
import { SPREADING } from '../../lib/scheduling/scheduler/priorities.ts';
import { type PredicateFailure, type ScheduleResult, Scheduler } from '../../lib/scheduling/scheduler/scheduler.ts';
import { PodShapes } from '../../lib/scheduling/shapes.ts';

/** Where a snapshot's unbound pods may go among its real Nodes, by kube-scheduler's exact rules. */
export class Placements {
  readonly #shapes: PodShapes;
  readonly #cluster: ClusterState;
  readonly #scheduler: Scheduler;

  constructor(snapshot: Snapshot, random: Random = seededRandom(0)) {
    this.#shapes = new PodShapes(snapshot);
    this.#cluster = clusterStateOf(snapshot, this.#shapes);
    this.#scheduler = new Scheduler(this.#cluster, { priorities: SPREADING, random });
  }

  /** Why a pod may not go on a node. Empty if it may. */
  refusals(pod: Pod, nodeName: string): PredicateFailure[] {
    const node = this.#cluster.nodes.get(nodeName);
    if (!node) return [{ predicate: 'NodeName', message: `there is no node ${nodeName}` }];
    return this.#scheduler.refusals(this.#shapes.of(pod), node);
  }

  /** Chooses a node, without binding the pod to it. */
  schedule(pod: Pod): ScheduleResult {
    return this.#scheduler.schedule({ pod, shape: this.#shapes.of(pod) });
  }

  /** Counts a pod as running on a node in all later answers. */
  bind(pod: Pod, nodeName: string): void {
    const node = this.#cluster.nodes.get(nodeName);
    if (!node) throw new Error(`There is no node ${nodeName}`);
    this.#cluster.place({ pod, shape: this.#shapes.of(pod) }, node);
  }
}
