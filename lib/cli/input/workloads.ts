import { z } from 'zod';
import { conditionSchema, type Metadata, metadataSchema } from '../../model/objects/meta.ts';
import { type PodTemplate, podTemplateSchema } from '../../model/objects/pod.ts';
import { type LabelSelector, labelSelectorSchema } from '../../model/objects/selectors.ts';
import { type PersistentVolumeClaim, persistentVolumeClaimSchema } from '../../model/objects/storage.ts';

/** A controller that keeps some number of like pods running. */
export interface Workload {
  apiVersion: string;
  kind: 'Deployment' | 'ReplicaSet' | 'StatefulSet' | 'Job';
  metadata: Metadata;
  /** How many pods it wants at once. */
  replicas: number;
  /** The number in the name of its first pod. */
  firstOrdinal: number;
  selector?: LabelSelector;
  template: PodTemplate;
  claimTemplates: PersistentVolumeClaim[];
  strategy?: z.infer<typeof strategySchema>;
  podManagementPolicy?: 'OrderedReady' | 'Parallel';
  minReadySeconds?: number;
}

const count = z.int().min(0);
const countOrPercentage = z.union([count, z.string()]).optional();
const strategySchema = z.object({
  type: z.enum(['RollingUpdate', 'Recreate']).optional(),
  rollingUpdate: z.object({ maxSurge: countOrPercentage, maxUnavailable: countOrPercentage }).optional(),
});
const common = { selector: labelSelectorSchema.optional(), template: podTemplateSchema };

function replicatedSchema(kind: Workload['kind']): z.ZodType<Workload> {
  const spec = z.object({
    ...common,
    replicas: count.default(1),
    ordinals: z.object({ start: count.optional() }).optional(),
    volumeClaimTemplates: z.array(persistentVolumeClaimSchema).default([]),
    // A plan has no use for these three, so a wrong value must not stop one.
    strategy: strategySchema.optional().catch(undefined),
    podManagementPolicy: z.enum(['OrderedReady', 'Parallel']).optional().catch(undefined),
    minReadySeconds: count.optional().catch(undefined),
  });
  return z.object({ metadata: metadataSchema, spec }).transform(({ metadata, spec }) => {
    const { ordinals, volumeClaimTemplates: claimTemplates, ...unchanged } = spec;
    const firstOrdinal = ordinals?.start ?? 0;
    return { apiVersion: 'apps/v1', kind, metadata, firstOrdinal, claimTemplates, ...unchanged };
  });
}

const jobSchema = z.object({
  metadata: metadataSchema,
  spec: z.object({
    ...common,
    parallelism: count.default(1),
    completions: count.optional(),
    suspend: z.boolean().optional(),
  }),
  status: z.object({ succeeded: count.default(0), conditions: z.array(conditionSchema).default([]) }).prefault({}),
});
type Job = z.infer<typeof jobSchema>;

const FINAL_JOB_CONDITIONS = ['Complete', 'Failed', 'SuccessCriteriaMet', 'FailureTarget'];

/** A Job with no `completions` works off a queue, and starts no more pods once one has succeeded. */
function activePodsOf({ spec, status }: Job): number {
  const hasEnded = status.conditions.some(
    ({ type, status }) => status === 'True' && FINAL_JOB_CONDITIONS.includes(type),
  );
  if (spec.suspend || hasEnded) return 0;
  if (spec.completions === undefined) return status.succeeded > 0 ? 0 : spec.parallelism;
  return Math.max(0, Math.min(spec.parallelism, spec.completions - status.succeeded));
}

function workloadOfJob(job: Job): Workload {
  const { metadata, spec } = job;
  const named = { 'job-name': metadata.name, 'batch.kubernetes.io/job-name': metadata.name };
  const labels = { ...named, ...spec.template.metadata?.labels };
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata,
    replicas: activePodsOf(job),
    firstOrdinal: 0,
    selector: spec.selector ?? { matchLabels: { 'job-name': metadata.name } },
    template: { ...spec.template, metadata: { ...spec.template.metadata, labels } },
    claimTemplates: [],
  };
}

export const WORKLOAD_SCHEMAS: Record<Workload['kind'], z.ZodType<Workload>> = {
  Deployment: replicatedSchema('Deployment'),
  ReplicaSet: replicatedSchema('ReplicaSet'),
  StatefulSet: replicatedSchema('StatefulSet'),
  Job: jobSchema.transform(workloadOfJob),
};
