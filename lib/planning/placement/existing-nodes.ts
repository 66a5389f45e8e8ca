import { seededRandom } from '../../model/values/random.ts';
import type { Resources } from '../../model/values/resources.ts';
import type { ClusterState } from '../../scheduling/cluster-state.ts';
import { admits } from '../../scheduling/node-rules.ts';
import type { NodeState } from '../../scheduling/node-state.ts';
import { Scheduler } from '../../scheduling/scheduler/scheduler.ts';
import type { PodInfo, PodShape } from '../../scheduling/shapes.ts';
import type { Dimensions } from '../offerings/dimensions.ts';
import type { PendingGroup } from './pod-groups.ts';
import { type FreeSpace, type SpareRoom, spaceOn } from './spare-room.ts';

/** A node that takes a pod, and the index of the variant with the most preferences that the node meets. */
export interface ExistingFit {
  node: NodeState;
  level: number;
}

const SEED = 1;

/** The nodes that exist or are in flight and that a draft may use, with what the draft has put on them. */
export class ExistingNodes {
  readonly placed: { node: NodeState; pod: PodInfo }[] = [];
  readonly keptFree: { node: NodeState; room: SpareRoom }[] = [];
  readonly hosts: readonly NodeState[];
  readonly #cluster: ClusterState;
  readonly #scheduler: Scheduler;
  /** By shape, the nodes that had room and suitable labels when last checked. The others cannot have gained room since. */
  readonly #candidates = new Map<PodShape, readonly NodeState[]>();
  #last: { shape: PodShape; node: NodeState } | undefined;

  constructor(cluster: ClusterState, hosts: readonly NodeState[]) {
    this.#cluster = cluster;
    this.hosts = hosts;
    this.#scheduler = new Scheduler(cluster, { random: seededRandom(SEED) });
  }

  /**
   * Where the next pod of a group could go. Every variant is tried, because kube-scheduler would rather give up a
   * preference than leave a pod waiting for a new node that meets it. A move opens its new nodes first, so it need not.
   */
  findFit(pending: PendingGroup): ExistingFit | undefined {
    if (this.hosts.length === 0) return undefined;
    const last = this.#last;
    if (last?.shape === pending.shape && this.#scheduler.fits(last.shape, last.node)) {
      return { node: last.node, level: pending.level };
    }
    const candidates = this.#candidatesFor(pending.group.shape);
    for (let level = pending.level; candidates.length > 0 && level < pending.group.variants.length; level++) {
      if (level > pending.level && !pending.keepsMetPreferences(level)) continue;
      const shape = pending.shapeAt(level);
      const node = this.#scheduler.bestNode({ pod: pending.group.pods[0], shape }, candidates);
      if (!node) continue;
      this.#last = { shape, node };
      return { node, level };
    }
    return undefined;
  }

  fits(shape: PodShape, node: NodeState): boolean {
    return this.#scheduler.fits(shape, node);
  }

  spaces(dimensions: Dimensions): FreeSpace<NodeState>[] {
    return this.hosts.map((node) => spaceOn(node, this.#scheduler, dimensions));
  }

  place(pod: PodInfo, node: NodeState): void {
    this.#cluster.place(pod, node);
    this.placed.push({ node, pod });
  }

  /** `placement` is one of `placed`. */
  move(placement: { node: NodeState; pod: PodInfo }, to: NodeState): void {
    this.#cluster.unplace(placement.pod, placement.node);
    this.#cluster.place(placement.pod, to);
    placement.node = to;
    this.#candidates.clear();
  }

  /** Places a pod only until the function that is returned is called. */
  placeTemporarily(pod: PodInfo, node: NodeState): () => void {
    this.#cluster.place(pod, node);
    return () => {
      this.#cluster.unplace(pod, node);
      this.#candidates.clear();
    };
  }

  keepFree(room: SpareRoom, node: NodeState): void {
    node.reserve(room.shape.requests, room.count);
    this.keptFree.push({ node, room });
  }

  /** With -1, takes all that was put on the nodes off them again. With 1, puts it back. */
  account(sign: 1 | -1): void {
    for (const { node, pod } of this.placed) {
      if (sign > 0) this.#cluster.place(pod, node);
      else this.#cluster.unplace(pod, node);
    }
    for (const { node, room } of this.keptFree) node.reserve(room.shape.requests, sign * room.count);
  }

  #candidatesFor(shape: PodShape): readonly NodeState[] {
    const known = this.#candidates.get(shape);
    const roomy = (known ?? this.hosts).filter(({ free }) => covers(free, shape.requests));
    const candidates = known ? roomy : roomy.filter(({ facts }) => admits(shape.nodeRules, facts));
    this.#candidates.set(shape, candidates);
    return candidates;
  }
}

function covers(free: Resources, requests: Resources): boolean {
  for (const name in requests) if ((requests[name] ?? 0) > (free[name] ?? 0)) return false;
  return true;
}
