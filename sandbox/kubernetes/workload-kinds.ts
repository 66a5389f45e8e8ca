import type { Condition, Metadata } from '../../lib/model/objects/meta.ts';
import type { PodTemplate } from '../../lib/model/objects/pod.ts';
import type { LabelSelector } from '../../lib/model/objects/selectors.ts';
import type { PersistentVolumeClaim } from '../../lib/model/objects/storage.ts';

/* The objects that own pods, in Kubernetes' own shapes, with the fields that the stand-in controllers act on. */

interface ReplicatedSpec {
  replicas: number;
  selector: LabelSelector;
  template: PodTemplate;
  minReadySeconds: number;
}

export interface ReplicaStatus {
  replicas: number;
  readyReplicas: number;
  /** Ready for at least `minReadySeconds`. */
  availableReplicas: number;
}

export interface ReplicaSet {
  metadata: Metadata;
  spec: ReplicatedSpec;
  status: ReplicaStatus;
}

export interface DeploymentStrategy {
  type?: 'RollingUpdate' | 'Recreate';
  rollingUpdate?: { maxSurge?: number | string; maxUnavailable?: number | string };
}

export interface Deployment {
  metadata: Metadata;
  spec: ReplicatedSpec & { strategy: DeploymentStrategy };
  status: ReplicaStatus;
}

export interface StatefulSet {
  metadata: Metadata;
  spec: ReplicatedSpec & {
    podManagementPolicy: 'OrderedReady' | 'Parallel';
    ordinals: { start: number };
    volumeClaimTemplates: PersistentVolumeClaim[];
  };
  status: ReplicaStatus;
}

export interface Job {
  metadata: Metadata;
  spec: {
    template: PodTemplate;
    parallelism: number;
    /** Without it, the first pod to succeed ends the Job. */
    completions?: number;
    backoffLimit: number;
    ttlSecondsAfterFinished?: number;
  };
  status: { active: number; succeeded: number; failed: number; conditions: Condition[] };
}

export interface WorkloadObjects {
  Deployment: Deployment;
  ReplicaSet: ReplicaSet;
  StatefulSet: StatefulSet;
  Job: Job;
}
export type WorkloadKind = keyof WorkloadObjects;

export const WORKLOAD_API_VERSIONS: Record<WorkloadKind, string> = {
  Deployment: 'apps/v1',
  ReplicaSet: 'apps/v1',
  StatefulSet: 'apps/v1',
  Job: 'batch/v1',
};

export function isWorkloadKind(kind: string): kind is WorkloadKind {
  return Object.hasOwn(WORKLOAD_API_VERSIONS, kind);
}

export const NO_REPLICAS: ReplicaStatus = { replicas: 0, readyReplicas: 0, availableReplicas: 0 };

/** A count, or a percentage of `total` such as `25%`. */
export function scaledAmount(amount: number | string, total: number, round: (value: number) => number): number {
  return typeof amount === 'number' ? amount : round((total * Number.parseInt(amount, 10)) / 100);
}
