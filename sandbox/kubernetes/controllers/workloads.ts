import type { Clock } from '../../../lib/controllers/ports/clock.ts';
import { ClusterError, type Ref } from '../../../lib/controllers/ports/cluster.ts';
import type { Metadata } from '../../../lib/model/objects/meta.ts';
import type { Pod, PodTemplate } from '../../../lib/model/objects/pod.ts';
import type { LabelSelector } from '../../../lib/model/objects/selectors.ts';
import { selects } from '../../../lib/model/requirements.ts';
import type { MemoryCluster } from '../memory-cluster.ts';
import { created, nextGeneration, timestampOf } from '../revisions.ts';
import { storageKey } from '../store.ts';
import {
  type DeploymentStrategy,
  type Job,
  NO_REPLICAS,
  type ReplicaSet,
  type StatefulSet,
  type WorkloadKind,
  type WorkloadObjects,
} from '../workload-kinds.ts';
import { replicaSetOf } from './deployments.ts';
import { generatedName, podOf } from './owners.ts';
import { statefulPodOf } from './stateful-sets.ts';

interface Replicated extends Ref {
  replicas: number;
  template: PodTemplate;
  /** By default, the template's labels. */
  selector?: LabelSelector;
  minReadySeconds?: number;
}

type JobSpec = Ref & { kind: 'Job'; template: PodTemplate } & Partial<Job['spec']>;

/** A workload's name and the fields of its `spec`. What is left out gets Kubernetes' default. */
export type WorkloadSpec =
  | (Replicated & { kind?: 'Deployment'; strategy?: DeploymentStrategy })
  | (Replicated & { kind: 'ReplicaSet' })
  | (Replicated & { kind: 'StatefulSet' } & Partial<StatefulSet['spec']>)
  | JobSpec;

const SCALABLE_KINDS = ['Deployment', 'StatefulSet', 'ReplicaSet'] as const;
const DEFAULT_BACKOFF_LIMIT = 6;

/** What `kubectl apply` and `kubectl scale` are to a real cluster. The objects can be read from the cluster's store. */
export class Workloads {
  readonly #cluster: MemoryCluster;
  readonly #clock: Clock;

  constructor(cluster: MemoryCluster, clock: Clock) {
    this.#cluster = cluster;
    this.#clock = clock;
  }

  /** Adds or changes a workload, a Deployment unless it says otherwise, and adds its namespace if that is missing. */
  set(workload: WorkloadSpec): void {
    const metadata = this.#metadataOf(workload.kind ?? 'Deployment', workload);
    if (workload.kind === 'Job') {
      if (metadata.resourceVersion) throw new ClusterError('AlreadyExists', `Job ${metadata.name} already exists`);
      const job = jobOf(metadata, workload);
      this.#put('Job', job, podOf('Job', job, generatedName(job, 0)));
      return;
    }

    const { replicas, template, minReadySeconds = 0, selector = { matchLabels: template.metadata?.labels } } = workload;
    checkReplicas(workload, replicas);
    if (!selects(selector, template.metadata?.labels)) {
      throw new ClusterError('Invalid', `The selector of ${metadata.name} does not match its template's labels`);
    }
    const base: ReplicaSet = { metadata, spec: { replicas, selector, template, minReadySeconds }, status: NO_REPLICAS };
    if (workload.kind === 'ReplicaSet')
      this.#put('ReplicaSet', base, podOf('ReplicaSet', base, generatedName(base, 0)));
    else if (workload.kind === 'StatefulSet') {
      const { podManagementPolicy = 'OrderedReady', ordinals = { start: 0 }, volumeClaimTemplates = [] } = workload;
      const set = { ...base, spec: { ...base.spec, podManagementPolicy, ordinals, volumeClaimTemplates } };
      this.#put('StatefulSet', set, statefulPodOf(set, 0));
    } else {
      const deployment = {
        ...base,
        spec: { ...base.spec, strategy: { type: 'RollingUpdate' as const, ...workload.strategy } },
      };
      const set = replicaSetOf(deployment, '', 0);
      this.#put('Deployment', deployment, podOf('ReplicaSet', set, generatedName(set, 0)));
    }
  }

  /** With no `kind`, it is the Deployment of this name, or else the StatefulSet, or else the ReplicaSet. */
  scale(ref: Ref & { kind?: WorkloadKind }, replicas: number): void {
    checkReplicas(ref, replicas);
    const { store } = this.#cluster;
    for (const kind of SCALABLE_KINDS) {
      const workload = (ref.kind ?? kind) === kind && store.find(kind, ref);
      if (!workload) continue;
      if (workload.spec.replicas !== replicas)
        store.put(kind, nextGeneration({ ...workload, spec: { ...workload.spec, replicas } }));
      return;
    }
    throw new ClusterError('NotFound', `There is no workload ${storageKey('Deployment', ref)} to scale`);
  }

  #metadataOf(kind: WorkloadKind, { name, namespace = 'default' }: Ref): Metadata {
    const stored = this.#cluster.store.find(kind, { name, namespace });
    if (stored) return nextGeneration(stored).metadata;
    return {
      name,
      namespace,
      uid: this.#cluster.nextUid(),
      generation: 1,
      creationTimestamp: timestampOf(this.#clock.now()),
    };
  }

  /** A workload whose pods would be refused is refused now, while there is a caller to tell. */
  #put<K extends WorkloadKind>(kind: K, workload: WorkloadObjects[K], samplePod: Pod): void {
    const { store } = this.#cluster;
    created('Pod', samplePod, '', 0);
    this.#cluster.ensureNamespace(workload.metadata.namespace ?? 'default');
    store.put(kind, { ...workload, status: (store.find(kind, workload.metadata) ?? workload).status });
  }
}

function checkReplicas({ name }: Ref, replicas: number): void {
  if (Number.isInteger(replicas) && replicas >= 0) return;
  throw new ClusterError('Invalid', `The replicas of ${name} must be a whole number, 0 or more; found ${replicas}`);
}

function jobOf(metadata: Metadata, job: JobSpec): Job {
  const { template, parallelism, backoffLimit = DEFAULT_BACKOFF_LIMIT, ttlSecondsAfterFinished } = job;
  const completions = job.completions ?? (parallelism === undefined ? 1 : undefined);
  const labels = {
    ...template.metadata?.labels,
    'job-name': metadata.name,
    'batch.kubernetes.io/job-name': metadata.name,
  };
  return {
    metadata,
    spec: {
      template: { ...template, metadata: { ...template.metadata, labels } },
      parallelism: parallelism ?? 1,
      completions,
      backoffLimit,
      ttlSecondsAfterFinished,
    },
    status: { active: 0, succeeded: 0, failed: 0, conditions: [] },
  };
}
