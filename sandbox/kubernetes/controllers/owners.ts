import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import {
  conditionOf,
  controllerOf,
  isDeleting,
  type KubernetesObject,
  type OwnerReference,
} from '../../../lib/model/objects/meta.ts';
import type { Pod, PodSpec, PodTemplate } from '../../../lib/model/objects/pod.ts';
import { isFinished, isPodReady } from '../../../lib/model/pods.ts';
import { getOrCreate } from '../../../lib/model/values/collections.ts';
import { SECOND } from '../../../lib/model/values/duration.ts';
import { byUid } from '../indexes.ts';
import { created } from '../revisions.ts';
import { freeze, type ObjectStore } from '../store.ts';
import {
  type ReplicaStatus,
  WORKLOAD_API_VERSIONS,
  type WorkloadKind,
  type WorkloadObjects,
} from '../workload-kinds.ts';
import { awaitWrites, type ControllerContext, type Enqueue, workQueue } from './work-queue.ts';

/* What the controllers of Deployments, ReplicaSets, StatefulSets and Jobs have in common. */

export function ownerReferenceTo(kind: WorkloadKind, { metadata: { name, uid } }: KubernetesObject): OwnerReference {
  return { apiVersion: WORKLOAD_API_VERSIONS[kind], kind, name, uid, controller: true };
}

/** The object's controller, if it is of this kind and still exists. */
export function ownerOf<K extends WorkloadKind>(
  store: ObjectStore,
  kind: K,
  object: KubernetesObject | undefined,
): WorkloadObjects[K] | undefined {
  const reference = object && controllerOf(object);
  if (!object || reference?.kind !== kind) return undefined;
  const owner = store.find(kind, { name: reference.name, namespace: object.metadata.namespace });
  return owner?.metadata.uid === reference.uid ? owner : undefined;
}

/** A work queue of workloads. `sync` is given the latest version of each, and returns its writes. */
export function workloadQueue<K extends WorkloadKind>(
  context: ControllerContext,
  kind: K,
  sync: (workload: WorkloadObjects[K]) => Promise<unknown>[],
): Enqueue<WorkloadObjects[K] | undefined> {
  const { store } = context.cluster;
  const enqueue = workQueue<string | undefined>(context, (uids) =>
    awaitWrites([...uids].flatMap((uid) => store.where(kind, byUid, uid).flatMap(sync))),
  );
  return (workload, at) => workload && enqueue(workload.metadata.uid, at);
}

export function putStatus<K extends WorkloadKind>(
  store: ObjectStore,
  kind: K,
  workload: WorkloadObjects[K],
  status: WorkloadObjects[K]['status'],
): void {
  if (!isDeepStrictEqual(status, workload.status)) store.put(kind, { ...workload, status });
}

const defaultedSpecs = new WeakMap<PodSpec, PodSpec>();

/** All pods of a template share one frozen spec, by which scheduling knows them as replicas. */
export function podOf(kind: WorkloadKind, owner: WorkloadObjects[WorkloadKind], name: string): Pod {
  const { template } = owner.spec;
  const { namespace } = owner.metadata;
  const metadata = { ...template.metadata, name, namespace, ownerReferences: [ownerReferenceTo(kind, owner)] };
  const withDefaults = (): PodSpec => freeze(created('Pod', { metadata, spec: template.spec }, '', 0).spec);
  return { metadata, spec: getOrCreate(defaultedSpecs, template.spec, withDefaults) };
}

/** Stands in for `generateName`, with a serial number in place of the random letters. */
export function generatedName({ metadata }: KubernetesObject, serial: number): string {
  return `${metadata.name}-${String(serial).padStart(5, '0')}`;
}

const hashes = new WeakMap<PodTemplate, string>();

export function hashOf(template: PodTemplate): string {
  return getOrCreate(hashes, template, () =>
    createHash('sha256').update(JSON.stringify(template)).digest('hex').slice(0, 10),
  );
}

export function isActive(pod: Pod): boolean {
  return !isDeleting(pod) && !isFinished(pod);
}

/** When a pod became Ready. Undefined if it is not Ready. */
export function readyTimeOf(pod: Pod): number | undefined {
  return isPodReady(pod) ? Date.parse(conditionOf(pod, 'Ready')?.lastTransitionTime ?? '') || 0 : undefined;
}

/** When a pod will have been Ready for long enough to count as available, if nothing changes. */
export function availableTimeOf(pod: Pod, minReadySeconds: number): number {
  if (minReadySeconds === 0 && isPodReady(pod)) return 0;
  return (readyTimeOf(pod) ?? Number.POSITIVE_INFINITY) + minReadySeconds * SECOND;
}

/** The status for these pods, and the time at which it changes by itself, which may be `Infinity`. */
export function countReplicas(
  pods: readonly Pod[],
  minReadySeconds: number,
  now: number,
): { status: ReplicaStatus; changesAt: number } {
  const times = pods.filter(isPodReady).map((pod) => availableTimeOf(pod, minReadySeconds));
  const later = times.filter((time) => time > now);
  return {
    status: { replicas: pods.length, readyReplicas: times.length, availableReplicas: times.length - later.length },
    changesAt: Math.min(...later),
  };
}
