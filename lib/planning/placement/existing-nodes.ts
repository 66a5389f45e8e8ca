import { keyOf } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import type { ExistingPlacement } from '../../model/plan.ts';
import { getOrCreate } from '../../model/values/collections.ts';
import { seededRandom } from '../../model/values/random.ts';
import type { Resources } from '../../model/values/resources.ts';
import type { ClusterState } from '../../scheduling/cluster-state.ts';
import { admits } from '../../scheduling/node-rules.ts';
import type { NodeState } from '../../scheduling/node-state.ts';
import { Scheduler } from '../../scheduling/scheduler/scheduler.ts';
import type { PodShape } from '../../scheduling/shapes.ts';
import type { ClusterNode } from '../cluster/nodes.ts';
import type { PendingGroup } from './pod-groups.ts';

/** A node that exists or is on its way, and the strongest variant of a pod that it takes. */
export interface ExistingFit {
  node: NodeState;
  level: number;
}

const SEED = 1;

/** The nodes that exist or are on their way, and the waiting pods that a plan puts on them. */
export class ExistingNodes {
  readonly #cluster: ClusterState;
  readonly #scheduler: Scheduler;
  readonly #placed: Map<NodeState, Pod[]>;
  /** By shape, the nodes that had room and suitable labels when last seen. Room only ever shrinks. */
  readonly #candidates = new Map<PodShape, readonly NodeState[]>();
  #last: { shape: PodShape; node: NodeState } | undefined;

  /** `seats` are waiting pods that the cluster already holds. */
  constructor(cluster: ClusterState, seats: ReadonlyMap<NodeState, readonly Pod[]>) {
    this.#placed = new Map([...seats].map(([node, pods]) => [node, [...pods]]));
    this.#cluster = cluster;
    this.#scheduler = new Scheduler(cluster, { random: seededRandom(SEED) });
  }

  get nodes(): Iterable<NodeState> {
    return this.#cluster.nodes.values();
  }

  get tookPods(): boolean {
    return this.#placed.size > 0;
  }

  /**
   * Where the next pod of a demand could go. Every variant is tried, because kube-scheduler would rather give up a
   * preference than leave a pod waiting for the node that meets it.
   */
  findFit(pending: PendingGroup): ExistingFit | undefined {
    if (this.#cluster.nodes.size === 0) return undefined;
    const last = this.#last;
    if (last?.shape === pending.shape && this.#scheduler.fits(last.shape, last.node)) {
      return { node: last.node, level: pending.level };
    }
    const candidates = this.#candidatesFor(pending.group.shape);
    for (let level = pending.level; candidates.length > 0 && level < pending.group.variants.length; level++) {
      const shape = pending.shapeAt(level);
      const node = this.#scheduler.bestNode({ pod: shape.pod, shape }, candidates);
      if (!node) continue;
      this.#last = { shape, node };
      return { node, level };
    }
    return undefined;
  }

  fits(shape: PodShape, node: NodeState): boolean {
    return this.#scheduler.fits(shape, node);
  }

  place(pod: Pod, shape: PodShape, node: NodeState): void {
    this.#cluster.place({ pod, shape }, node);
    getOrCreate(this.#placed, node, () => []).push(pod);
  }

  /** Takes the room for one pod until the function that is returned is called. */
  reserve(shape: PodShape, node: NodeState): () => void {
    const resident = { pod: shape.pod, shape };
    this.#cluster.place(resident, node);
    return () => {
      this.#cluster.unplace(resident, node);
      this.#candidates.clear();
    };
  }

  placements(fleet: readonly ClusterNode[]): ExistingPlacement[] {
    return fleet.flatMap(({ name, claim }) => {
      const node = this.#cluster.nodes.get(name);
      const pods = node && this.#placed.get(node);
      return pods ? [{ name, ...(claim && { claim: claim.metadata.name }), pods: pods.map(keyOf) }] : [];
    });
  }

  #candidatesFor(shape: PodShape): readonly NodeState[] {
    const known = this.#candidates.get(shape);
    const roomy = (known ?? [...this.#cluster.nodes.values()]).filter(({ free }) => covers(free, shape.requests));
    const candidates = known ? roomy : roomy.filter(({ facts }) => admits(shape.nodeRules, facts));
    this.#candidates.set(shape, candidates);
    return candidates;
  }
}

function covers(free: Resources, requests: Resources): boolean {
  for (const name in requests) if ((requests[name] ?? 0) > (free[name] ?? 0)) return false;
  return true;
}
