import { controllerOf, isDeleting, keyOf, namespaceOf } from './objects/meta.ts';
import type { Pod } from './objects/pod.ts';
import { isFinished, isPodReady, workloadOf } from './pods.ts';
import type { Snapshot } from './snapshot.ts';
import { groupBy, indexBy } from './values/collections.ts';
import { GROUP } from './values/names.ts';

/** A ReplicaSet of a Deployment selects by this label, so it lets go of a pod that loses it and starts another. */
export const TEMPLATE_HASH = 'pod-template-hash';

/** On a pod that was taken from its ReplicaSet: the label holds the move's id, and the annotation what was taken. */
export const SURGE_MARK = `${GROUP}/surge`;

const SHARED_MODES = ['ReadWriteMany', 'ReadOnlyMany'];

/** Whether a pod is serving only until its successor is Ready. It has no controller, and needs no other node. */
export function isSurged({ metadata }: Pod): boolean {
  return metadata.labels?.[SURGE_MARK] !== undefined;
}

/** The Ready replicas of each Deployment, where a successor could run beside them. */
export function surgeableReplicas(snapshot: Pick<Snapshot, 'pods' | 'persistentVolumeClaims'>): Pod[][] {
  const volumeClaims = indexBy(snapshot.persistentVolumeClaims, keyOf);
  const canRunTwice = (pod: Pod): boolean =>
    (pod.spec.volumes ?? []).every(({ persistentVolumeClaim }) => {
      if (!persistentVolumeClaim) return true;
      const volumeClaim = volumeClaims.get(`${namespaceOf(pod)}/${persistentVolumeClaim.claimName}`);
      return volumeClaim?.spec.accessModes?.some((mode) => SHARED_MODES.includes(mode));
    });
  const serving = snapshot.pods.filter((pod) => isOfDeployment(pod) && isServing(pod));
  return [...groupBy(serving, workloadOf).values()].filter((replicas) => replicas.every(canRunTwice));
}

export function isServing(pod: Pod): boolean {
  return isPodReady(pod) && !isDeleting(pod) && !isFinished(pod);
}

function isOfDeployment(pod: Pod): boolean {
  return controllerOf(pod)?.kind === 'ReplicaSet' && pod.metadata.labels?.[TEMPLATE_HASH] !== undefined;
}
