import { controllerOf, type KubernetesObject, keyOf, namespaceOf } from './objects/meta.ts';
import type { Pod } from './objects/pod.ts';
import type { Deployment, ReplicaSet, StatefulSet } from './objects/workloads.ts';
import { indexBy } from './values/collections.ts';

/**
 * The controllers that start a pod's successor. A missing one is unknown, not gone: it may want no replicas, the
 * reader may lack the permission, or a file may hold only pods.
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
