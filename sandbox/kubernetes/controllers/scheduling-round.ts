import type { Pod } from '../../../lib/model/objects/pod.ts';
import { getOrCreate } from '../../../lib/model/values/collections.ts';
import type { Random } from '../../../lib/model/values/random.ts';
import type { ClusterState } from '../../../lib/scheduling/cluster-state.ts';
import type { NodeState } from '../../../lib/scheduling/node-state.ts';
import { describeFitError, Scheduler } from '../../../lib/scheduling/scheduler/scheduler.ts';
import type { PodInfo, PodShape } from '../../../lib/scheduling/shapes.ts';
import type { SchedulerCache } from './scheduler-cache.ts';
import { profileOf } from './scoring.ts';

/** One pass over the waiting pods, with kube-scheduler's treatment of nominations. */
export class SchedulingRound {
  readonly #cache: SchedulerCache;
  readonly #cluster: ClusterState;
  readonly #scheduler: Scheduler;
  /** By node name, the nominated pods that have not had their turn. */
  readonly #nominees = new Map<string, Map<Pod, PodInfo>>();
  /** Shapes that found no node. Whatever could change that within a round leads to another round. */
  readonly #unfit = new Set<PodShape>();
  readonly #explanations = new Map<PodShape, string>();

  constructor(cache: SchedulerCache, unbound: readonly Pod[], random: Random) {
    cache.refresh();
    this.#cache = cache;
    this.#cluster = cache.cluster;
    this.#scheduler = new Scheduler(this.#cluster, { priorities: profileOf(cache), random });
    for (const pod of unbound) {
      const nominated = pod.status?.nominatedNodeName;
      if (nominated) getOrCreate(this.#nominees, nominated, () => new Map()).set(pod, cache.podInfoOf(pod));
    }
  }

  /** The node that the pod now occupies, if any. Its nominated node is tried before all others. */
  place(pod: Pod): string | undefined {
    const podInfo = this.#cache.podInfoOf(pod);
    const nominatedName = pod.status?.nominatedNodeName ?? '';
    this.#nominees.get(nominatedName)?.delete(pod);
    const nominated = this.#cluster.nodes.get(nominatedName);
    const node = nominated && this.#fits(podInfo.shape, nominated) ? nominated : this.#bestNode(podInfo);
    if (node) this.#cache.assume(podInfo, node);
    return node?.facts.name;
  }

  /** Why a pod found no node. */
  explain(pod: Pod): string {
    const podInfo = this.#cache.podInfoOf(pod);
    return getOrCreate(this.#explanations, podInfo.shape, () => {
      const outcome = this.#scheduler.schedule(podInfo);
      return outcome.kind === 'unfit' ? describeFitError(outcome) : 'the room that is left is kept for nominated pods';
    });
  }

  #bestNode(podInfo: PodInfo): NodeState | undefined {
    if (this.#unfit.has(podInfo.shape)) return undefined;
    const candidates = [...this.#cluster.nodes.values()].filter(
      (node) => !this.#nominees.get(node.facts.name)?.size || this.#fits(podInfo.shape, node),
    );
    // kube-scheduler's scores for preferences outweigh those for free room.
    for (const shape of this.#cache.variantsOf(podInfo.shape)) {
      const node = this.#scheduler.bestNode({ pod: podInfo.pod, shape }, candidates);
      if (node) return node;
    }
    this.#unfit.add(podInfo.shape);
    return undefined;
  }

  /** A pod must fit both without and with the node's nominees of its own priority or higher. */
  #fits(shape: PodShape, node: NodeState): boolean {
    if (!this.#scheduler.fits(shape, node)) return false;
    const nominees = [...(this.#nominees.get(node.facts.name)?.values() ?? [])];
    const competing = nominees.filter((nominee) => nominee.shape.priority >= shape.priority);
    for (const nominee of competing) this.#cluster.place(nominee, node);
    const fits = this.#scheduler.fits(shape, node);
    for (const nominee of competing) this.#cluster.unplace(nominee, node);
    return fits;
  }
}
