import { isDeleting } from '../../../model/objects/meta.ts';
import type { Node } from '../../../model/objects/node.ts';
import type { Pod } from '../../../model/objects/pod.ts';
import { OwnerIndex } from '../../../model/owners.ts';
import { isFinished } from '../../../model/pods.ts';
import { groupReplicas } from '../../../model/replicas.ts';
import type { Snapshot } from '../../../model/snapshot.ts';
import { isServing, isSurged } from '../../../model/surge.ts';
import { indexBy } from '../../../model/values/collections.ts';
import { memoize } from '../../../model/values/memoize.ts';
import { PdbIndex } from './pdbs.ts';
import { obstacleInTopology, SurgeSafety } from './surge-safety.ts';

/** One workload's pods, but for those that are terminating or finished. */
export interface Replicas {
  /** Such as `Deployment shop/web`. */
  workload: string;
  pods: readonly Pod[];
  ready: readonly Pod[];
}

/** A snapshot's pods by workload, with what decides how they may leave. */
class ReplicaIndex {
  readonly pdbs: PdbIndex;
  readonly owners: OwnerIndex;
  readonly nodes: ReadonlyMap<string | undefined, Node>;
  readonly #surge: SurgeSafety;
  readonly #byPod = new Map<Pod, Replicas>();

  constructor(snapshot: Snapshot) {
    this.#surge = new SurgeSafety(snapshot);
    this.pdbs = new PdbIndex(snapshot);
    this.owners = new OwnerIndex(snapshot);
    this.nodes = indexBy(snapshot.nodes, ({ metadata }) => metadata.name);
    for (const [workload, pods] of groupReplicas(snapshot.pods.filter((pod) => !isDeleting(pod) && !isFinished(pod)))) {
      const replicas = { workload, pods, ready: pods.filter(isServing) };
      for (const pod of pods) this.#byPod.set(pod, replicas);
    }
  }

  /** A clause that says why a move for this reason cannot surge a pod, or undefined if it can. */
  obstacleToSurge(pod: Pod, reason: string): string | undefined {
    return reason === 'Underutilized' && this.limitsItsSuccessor(pod) ? undefined : this.#surge.obstacleTo(pod);
  }

  /**
   * Whether a pod is a lone Ready replica that could surge, but for a rule that may keep its successor out of its zone.
   * Consolidation plans that successor with the pod still in place. Other moves must go ahead even if no such place exists.
   */
  limitsItsSuccessor(pod: Pod): boolean {
    return this.#isLone(pod) && obstacleInTopology(pod) !== undefined && !this.#surge.obstacleBesidesTopologyTo(pod);
  }

  /** Each workload that has a Ready replica among `pods`, with those replicas. Detached pods are left out. */
  readyAmong(pods: readonly Pod[]): Map<Replicas, [Pod, ...Pod[]]> {
    const found = new Map<Replicas, [Pod, ...Pod[]]>();
    for (const pod of pods) {
      const replicas = this.#byPod.get(pod);
      if (replicas && isServing(pod) && !isSurged(pod)) found.set(replicas, [pod, ...(found.get(replicas) ?? [])]);
    }
    return found;
  }

  isSurgeableLoneReplica(pod: Pod, reason: string): boolean {
    return this.#isLone(pod) && !this.obstacleToSurge(pod, reason);
  }

  #isLone(pod: Pod): boolean {
    const ready = this.#byPod.get(pod)?.ready;
    return ready?.length === 1 && ready[0] === pod;
  }
}

export const replicaIndexOf = memoize((snapshot: Snapshot) => new ReplicaIndex(snapshot));
