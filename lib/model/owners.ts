import { controllerOf, isDeleting, type KubernetesObject, keyOf, namespaceOf } from './objects/meta.ts';
import type { Pod, PodTemplate } from './objects/pod.ts';
import type { Deployment, ReplicaSet, StatefulSet } from './objects/workloads.ts';
import { getOrCreate, indexBy } from './values/collections.ts';
import { isSameJson } from './values/json.ts';

/**
 * The controllers that start a pod's successor. A missing one is unknown, not gone: the reader may lack the
 * permission, a file may hold only pods, and a ReplicaSet or Deployment that wants no replicas is left out.
 */
export interface Owners {
  replicaSets: readonly ReplicaSet[];
  deployments: readonly Deployment[];
  statefulSets: readonly StatefulSet[];
}

export const NO_OWNERS: Owners = { replicaSets: [], deployments: [], statefulSets: [] };

export function wantsReplicas({ spec }: { spec: { replicas: number } }): boolean {
  return spec.replicas > 0;
}

/** Finds the controllers of a pod. */
export class OwnerIndex {
  readonly #replicaSets: ReadonlyMap<string, ReplicaSet>;
  readonly #deployments: ReadonlyMap<string, Deployment>;
  readonly #statefulSets: ReadonlyMap<string, StatefulSet>;
  readonly #outdated = new Map<ReplicaSet, boolean>();

  constructor({ replicaSets, deployments, statefulSets }: Owners) {
    this.#replicaSets = indexBy(replicaSets, keyOf);
    this.#deployments = indexBy(deployments, keyOf);
    this.#statefulSets = indexBy(statefulSets, keyOf);
  }

  replicaSetOf(pod: Pod): ReplicaSet | undefined {
    return controllerAmong(this.#replicaSets, 'ReplicaSet', pod);
  }

  statefulSetOf(pod: Pod): StatefulSet | undefined {
    return controllerAmong(this.#statefulSets, 'StatefulSet', pod);
  }

  /** Whether a ReplicaSet's pods differ from those that its Deployment now asks for. */
  isOutdated(replicaSet: ReplicaSet): boolean {
    return getOrCreate(this.#outdated, replicaSet, () => {
      const deployment = controllerAmong(this.#deployments, 'Deployment', replicaSet);
      return deployment !== undefined && !isSameJson(replicaSet.spec.template.spec, deployment.spec.template.spec);
    });
  }

  /** The template from which a pod's own controller would start another. */
  templateOf(pod: Pod): PodTemplate | undefined {
    return (this.replicaSetOf(pod) ?? this.statefulSetOf(pod) ?? this.deploymentOf(pod))?.spec.template;
  }

  /** False only if its controller is known to start no other in its place: it is being deleted, or was scaled down. */
  wouldReplace(pod: Pod): boolean {
    const statefulSet = this.statefulSetOf(pod);
    const owner = statefulSet ?? this.replicaSetOf(pod);
    if (owner && isDeleting(owner)) return false;
    if (!statefulSet) return true;
    const { ordinals, replicas } = statefulSet.spec;
    return !(ordinalOf(pod) >= (ordinals?.start ?? 0) + replicas);
  }

  /** A pod that was made from a manifest names its Deployment as its controller. */
  deploymentOf(pod: Pod): Deployment | undefined {
    const replicaSet = this.replicaSetOf(pod);
    const controller = controllerOf(pod);
    if (replicaSet || controller?.kind !== 'ReplicaSet') {
      return controllerAmong(this.#deployments, 'Deployment', replicaSet ?? pod);
    }
    // `kubectl get deployments,pods` leaves out the ReplicaSet between them, which is named DEPLOYMENT-HASH.
    return this.#deployments.get(`${namespaceOf(pod)}/${controller.name.replace(/-[^-]+$/, '')}`);
  }
}

/** The number that ends the name of a StatefulSet's pod. */
export function ordinalOf({ metadata: { name } }: Pod): number {
  return Number(name.slice(name.lastIndexOf('-') + 1));
}

function controllerAmong<T extends KubernetesObject>(
  byKey: ReadonlyMap<string, T>,
  kind: string,
  object: KubernetesObject,
): T | undefined {
  const reference = controllerOf(object);
  if (reference?.kind !== kind) return undefined;
  const owner = byKey.get(`${namespaceOf(object)}/${reference.name}`);
  const isNamesake = reference.uid && owner?.metadata.uid && reference.uid !== owner.metadata.uid;
  return isNamesake ? undefined : owner;
}
