import type { Kind } from '../../model/kinds.ts';
import { type Condition, isDeleting, type KubernetesObject } from '../../model/objects/meta.ts';
import { timestamp } from '../../model/values/duration.ts';
import { FINALIZER } from '../../model/values/names.ts';
import { type Cluster, ClusterError, type Preconditions } from '../ports/cluster.ts';

/* Every write to a cluster is made on condition that the object is still the one that the decision was based on. */

const MAX_ATTEMPTS = 8;

export function preconditionsOf({ metadata: { uid, resourceVersion } }: KubernetesObject): Preconditions {
  return { uid, resourceVersion };
}

/** Whether a write failed only because somebody else wrote, created or deleted first. */
export function isConflict(error: unknown): boolean {
  return error instanceof ClusterError && ['Conflict', 'AlreadyExists', 'NotFound'].includes(error.kind);
}

/** For a write that may lose a race without harm. */
export async function ignoreConflict<T>(write: Promise<T>): Promise<T | undefined> {
  try {
    return await write;
  } catch (error) {
    if (isConflict(error)) return undefined;
    throw error;
  }
}

/** Repeats a read, decide and write until no other write comes between. */
export async function retryOnConflict<T>(attempt: (isRetry: boolean) => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt(tries > 1);
    } catch (error) {
      if (!isConflict(error) || tries === MAX_ATTEMPTS) throw error;
    }
  }
}

type Finalized = Extract<Kind, 'Provisioner' | 'NodeClaim' | 'Node'>;

export function hasFinalizer({ metadata }: KubernetesObject): boolean {
  return metadata.finalizers?.includes(FINALIZER) ?? false;
}

export function withFinalizer(object: KubernetesObject): string[] {
  return [...new Set(object.metadata.finalizers).add(FINALIZER)];
}

export async function releaseFinalizer(cluster: Cluster, kind: Finalized, object: KubernetesObject): Promise<void> {
  if (!hasFinalizer(object)) return;
  const finalizers = object.metadata.finalizers?.filter((finalizer) => finalizer !== FINALIZER);
  await cluster.patch(kind, object.metadata, { metadata: { ...preconditionsOf(object), finalizers } });
}

/** A provisioner's finalizer keeps it until its last node is gone. */
export function addProvisionerFinalizer(cluster: Cluster, name: string): Promise<void> {
  return retryOnConflict(async () => {
    const provisioner = await cluster.get('Provisioner', { name });
    if (!provisioner || isDeleting(provisioner) || hasFinalizer(provisioner)) return;
    const metadata = { ...preconditionsOf(provisioner), finalizers: withFinalizer(provisioner) };
    await cluster.patch('Provisioner', { name }, { metadata });
  });
}

type Conditioned = KubernetesObject & { status?: { conditions?: Condition[] } };

/** An object's conditions with one set. Its transition time moves only when its status does. */
export function withCondition(object: Conditioned, condition: Condition, now: number): Condition[] {
  const conditions = object.status?.conditions ?? [];
  const old = conditions.find(({ type }) => type === condition.type);
  const lastTransitionTime = old?.status === condition.status ? old.lastTransitionTime : timestamp(now);
  const updated = { ...condition, lastTransitionTime, observedGeneration: object.metadata.generation };
  return old ? conditions.map((each) => (each === old ? updated : each)) : [...conditions, updated];
}

export function withConditions(object: Conditioned, conditions: readonly Condition[], now: number): Condition[] {
  return conditions.reduce(
    (before, condition) => withCondition({ metadata: object.metadata, status: { conditions: before } }, condition, now),
    object.status?.conditions ?? [],
  );
}
