import { z } from 'zod';
import { isDeleting } from './objects/meta.ts';
import type { Pod } from './objects/pod.ts';
import { isFinished, isPodReady } from './pods.ts';
import { GROUP } from './values/names.ts';

/* A surge starts a Deployment's successor before the pod is evicted, by detaching that pod from its ReplicaSet. */

/** A ReplicaSet of a Deployment selects by this label, so it lets go of a pod that loses it and starts another. */
export const TEMPLATE_HASH = 'pod-template-hash';

/** On a pod that was taken from its ReplicaSet: the label holds the move's id, and the annotation what was taken. */
export const SURGE_MARK = `${GROUP}/surge`;

export const originalOwnerSchema = z.object({
  hash: z.string(),
  owner: z.object({ apiVersion: z.string(), kind: z.string(), name: z.string(), uid: z.string() }),
});
type OriginalOwner = z.infer<typeof originalOwnerSchema>;

/** Whether a pod is serving only until its successor is Ready. It has no controller, and needs no other node. */
export function isSurged({ metadata }: Pod): boolean {
  return metadata.labels?.[SURGE_MARK] !== undefined;
}

/** What a surge took from a pod. Undefined if it took nothing, or if somebody has changed the annotation. */
export function originalOwnerOf({ metadata }: Pod): OriginalOwner | undefined {
  const annotation = metadata.annotations?.[SURGE_MARK];
  try {
    return annotation ? originalOwnerSchema.parse(JSON.parse(annotation)) : undefined;
  } catch {
    return undefined;
  }
}

export function isDetachable({ metadata }: Pod): boolean {
  return metadata.labels?.[TEMPLATE_HASH] !== undefined;
}

export function isServing(pod: Pod): boolean {
  return isPodReady(pod) && !isDeleting(pod) && !isFinished(pod);
}
