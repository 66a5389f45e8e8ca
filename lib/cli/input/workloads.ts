import { z } from 'zod';
import { conditionSchema, type Metadata, metadataSchema } from '../../model/objects/meta.ts';
import { type PodTemplate, podTemplateSchema } from '../../model/objects/pod.ts';
import { type LabelSelector, labelSelectorSchema } from '../../model/objects/selectors.ts';
import type { PersistentVolumeClaim } from '../../model/objects/storage.ts';
import {
  type Deployment,
  deploymentSchema,
  type ReplicaSet,
  replicaSetSchema,
  type StatefulSet,
  statefulSetSchema,
} from '../../model/objects/workloads.ts';
import type { Owners } from '../../model/owners.ts';

type Owner =
  | { kind: 'Deployment'; object: Deployment }
  | { kind: 'ReplicaSet'; object: ReplicaSet }
  | { kind: 'StatefulSet'; object: StatefulSet };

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
  strategy?: Deployment['spec']['strategy'];
  podManagementPolicy?: StatefulSet['spec']['podManagementPolicy'];
  minReadySeconds?: number;
  /** The object as it was read. Absent for a Job. */
  owner?: Owner;
}

const count = z.int().min(0);

function workloadOfOwner(owner: Owner): Workload {
  const { metadata, spec } = owner.object;
  const stateful = owner.kind === 'StatefulSet' ? owner.object.spec : undefined;
  return {
    apiVersion: 'apps/v1',
    kind: owner.kind,
    metadata,
    replicas: spec.replicas,
    firstOrdinal: stateful?.ordinals?.start ?? 0,
    selector: spec.selector,
    template: spec.template,
    claimTemplates: stateful?.volumeClaimTemplates ?? [],
    strategy: owner.kind === 'Deployment' ? owner.object.spec.strategy : undefined,
    podManagementPolicy: stateful?.podManagementPolicy,
    minReadySeconds: spec.minReadySeconds,
    owner,
  };
}

/** The workloads as a snapshot holds them. */
export function ownersOf(workloads: readonly Workload[]): Owners {
  const owners = {
    replicaSets: [] as ReplicaSet[],
    deployments: [] as Deployment[],
    statefulSets: [] as StatefulSet[],
  };
  for (const { owner, replicas, template } of workloads.filter((each) => each.replicas > 0)) {
    const updated = <T extends ReplicaSet>(object: T): T => ({
      ...object,
      spec: { ...object.spec, replicas, template },
    });
    if (owner?.kind === 'ReplicaSet') owners.replicaSets.push(updated(owner.object));
    if (owner?.kind === 'Deployment') owners.deployments.push(updated(owner.object));
    if (owner?.kind === 'StatefulSet') owners.statefulSets.push(updated(owner.object));
  }
  return owners;
}

const jobSchema = z.object({
  metadata: metadataSchema,
  spec: z.object({
    selector: labelSelectorSchema.optional(),
    template: podTemplateSchema,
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
  Deployment: deploymentSchema.transform((object) => workloadOfOwner({ kind: 'Deployment', object })),
  ReplicaSet: replicaSetSchema.transform((object) => workloadOfOwner({ kind: 'ReplicaSet', object })),
  StatefulSet: statefulSetSchema.transform((object) => workloadOfOwner({ kind: 'StatefulSet', object })),
  Job: jobSchema.transform(workloadOfJob),
};
