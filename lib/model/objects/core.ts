import { z } from 'zod';
import { timestampSchema } from '../values/duration.ts';
import { resourceListSchema } from '../values/resources.ts';
import { labelsSchema, metadataSchema } from './meta.ts';

export const namespaceSchema = z.object({ metadata: metadataSchema });
export type Namespace = z.infer<typeof namespaceSchema>;

export const configMapSchema = z.object({
  metadata: metadataSchema,
  data: labelsSchema.optional(),
  binaryData: labelsSchema.optional(),
});
export type ConfigMap = z.infer<typeof configMapSchema>;

export const leaseSchema = z.object({
  metadata: metadataSchema,
  spec: z
    .object({
      holderIdentity: z.string().optional(),
      leaseDurationSeconds: z.int().optional(),
      renewTime: timestampSchema.optional(),
    })
    .prefault({}),
});
export type Lease = z.infer<typeof leaseSchema>;

/** A core/v1 Event. */
export const eventSchema = z.object({
  metadata: metadataSchema,
  involvedObject: z.object({
    apiVersion: z.string().optional(),
    kind: z.string().optional(),
    namespace: z.string().optional(),
    name: z.string().optional(),
    uid: z.string().optional(),
  }),
  type: z.string().optional(),
  reason: z.string().optional(),
  message: z.string().optional(),
  source: z.object({ component: z.string().optional() }).optional(),
  count: z.int().optional(),
  firstTimestamp: timestampSchema.nullish(),
  lastTimestamp: timestampSchema.nullish(),
});
export type Event = z.infer<typeof eventSchema>;

export const resourceQuotaSchema = z.object({
  metadata: metadataSchema,
  spec: z.object({ scopes: z.array(z.string()).optional(), scopeSelector: z.object({}).optional() }).optional(),
  status: z.object({ hard: resourceListSchema.optional(), used: resourceListSchema.optional() }).optional(),
});
export type ResourceQuota = z.infer<typeof resourceQuotaSchema>;
