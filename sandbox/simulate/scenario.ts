import type { Metadata } from '../../lib/model/objects/meta.ts';
import type { PodTemplate } from '../../lib/model/objects/pod.ts';
import type { LabelSelector } from '../../lib/model/objects/selectors.ts';
import type { PersistentVolumeClaim } from '../../lib/model/objects/storage.ts';
import type { DeploymentStrategy } from '../kubernetes/workload-kinds.ts';

/** A workload whose pods are counted together. A `Pod` has no controller, so nothing starts it a second time. */
export interface SimulatedWorkload {
  kind: 'Deployment' | 'ReplicaSet' | 'StatefulSet' | 'Job' | 'Pod';
  metadata: Metadata;
  /** Until a row of the trace says otherwise. A Job has none. */
  replicas: number;
  template: PodTemplate;
  claimTemplates: PersistentVolumeClaim[];
  firstOrdinal: number;
  selector?: LabelSelector;
  strategy?: DeploymentStrategy;
  podManagementPolicy?: 'OrderedReady' | 'Parallel';
  minReadySeconds?: number;
}

export interface TraceRow {
  /** From the start of the simulation. */
  atMs: number;
  workload: SimulatedWorkload;
  /** The workload's new size or, with `runMs`, how many pods of a Job start. */
  replicas: number;
  runMs?: number;
}

/** What is asked of the cluster, and when. */
export interface Scenario {
  workloads: readonly SimulatedWorkload[];
  /** In order of time. All are before `durationMs`. */
  trace: readonly TraceRow[];
  durationMs: number;
  /** What was left out of the input. */
  warnings: readonly string[];
}
