import { z } from 'zod';
import { SECOND, timestampSchema } from '../values/duration.ts';

/*
 * The schemas in this folder keep Kubernetes' own shapes and only the fields that Dovetail reads. Parsing drops the
 * rest, so a parsed object is never written back whole: every change is a patch.
 */

export const labelsSchema = z.record(z.string(), z.string());
export type Labels = Readonly<Record<string, string>>;

const ownerReferenceSchema = z.object({
  apiVersion: z.string().optional(),
  kind: z.string(),
  name: z.string(),
  uid: z.string().optional(),
  controller: z.boolean().optional(),
});
export type OwnerReference = z.infer<typeof ownerReferenceSchema>;

export const metadataSchema = z.object({
  name: z.string().min(1),
  namespace: z.string().optional(),
  uid: z.string().optional(),
  resourceVersion: z.string().optional(),
  generation: z.number().optional(),
  creationTimestamp: timestampSchema.optional(),
  deletionTimestamp: timestampSchema.optional(),
  labels: labelsSchema.optional(),
  annotations: labelsSchema.optional(),
  finalizers: z.array(z.string()).optional(),
  ownerReferences: z.array(ownerReferenceSchema).optional(),
});
export type Metadata = z.infer<typeof metadataSchema>;

export interface KubernetesObject {
  metadata: Metadata;
}

export const conditionSchema = z.object({
  type: z.string(),
  status: z.enum(['True', 'False', 'Unknown']),
  reason: z.string().optional(),
  message: z.string().optional(),
  lastTransitionTime: timestampSchema.optional(),
  observedGeneration: z.int().optional(),
});
export type Condition = z.infer<typeof conditionSchema>;

export function conditionOf(object: { status?: { conditions?: Condition[] } }, type: string): Condition | undefined {
  return object.status?.conditions?.find((condition) => condition.type === type);
}

export function namespaceOf({ metadata }: KubernetesObject): string {
  return metadata.namespace ?? 'default';
}

/** `NAMESPACE/NAME`, for an object that lives in a namespace. */
export function keyOf(object: KubernetesObject): string {
  return `${namespaceOf(object)}/${object.metadata.name}`;
}

/** Kubernetes keeps whole seconds, so an object of the same second counts. */
export function isCreatedSince({ metadata }: KubernetesObject, time: number): boolean {
  return (
    metadata.creationTimestamp !== undefined &&
    Date.parse(metadata.creationTimestamp) >= Math.floor(time / SECOND) * SECOND
  );
}

export function isDeleting({ metadata }: KubernetesObject): boolean {
  return metadata.deletionTimestamp !== undefined;
}

export function controllerOf({ metadata }: KubernetesObject): OwnerReference | undefined {
  return metadata.ownerReferences?.find((owner) => owner.controller);
}

/** Orders objects oldest first. One without a creation time, as in a hand-written manifest, counts as the oldest. */
export function byCreationTime(a: KubernetesObject, b: KubernetesObject): number {
  const timeOf = ({ metadata: { creationTimestamp } }: KubernetesObject): number =>
    (creationTimestamp && Date.parse(creationTimestamp)) || 0;
  return timeOf(a) - timeOf(b);
}
