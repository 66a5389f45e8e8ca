import { ClusterError } from '../../lib/controllers/ports/cluster.ts';
import { keyOf, type Labels, namespaceOf } from '../../lib/model/objects/meta.ts';
import type { Pod, PodTemplate } from '../../lib/model/objects/pod.ts';
import { SECOND } from '../../lib/model/values/duration.ts';
import { UserError } from '../../lib/model/values/errors.ts';
import { RUN_SECONDS } from '../kubelet/pod-times.ts';
import type { Simulation } from '../simulation.ts';
import type { SimulatedWorkload, TraceRow } from './scenario.ts';

/** On each pod: the position of its workload in the scenario. */
const WORKLOAD_INDEX = 'sandbox.dovetail.sh/workload';

/** Does to the cluster what the rows of a trace say, as `kubectl` would. */
export class WorkloadDriver {
  readonly #simulation: Pick<Simulation, 'cluster' | 'workloads'>;
  readonly #workloads: readonly SimulatedWorkload[];
  readonly #created = new Set<SimulatedWorkload>();
  #jobsStarted = 0;

  constructor(simulation: Pick<Simulation, 'cluster' | 'workloads'>, workloads: readonly SimulatedWorkload[]) {
    this.#simulation = simulation;
    this.#workloads = workloads;
  }

  workloadOf({ metadata }: Pod): SimulatedWorkload | undefined {
    return this.#workloads[Number(metadata.annotations?.[WORKLOAD_INDEX])];
  }

  /** Rows of one time. Of those that scale the same workload only the last has any effect. */
  async apply(rows: readonly TraceRow[]): Promise<void> {
    const lastRows = new Map(rows.map((row) => [row.workload, row]));
    for (const row of rows.filter((each) => each.runMs !== undefined || lastRows.get(each.workload) === each)) {
      await this.#applyOne(row).catch((cause: unknown) => {
        if (!(cause instanceof ClusterError)) throw cause;
        throw new UserError(`${row.workload.kind} ${keyOf(row.workload)} was refused: ${cause.message}`, { cause });
      });
    }
  }

  async #applyOne({ workload, replicas, runMs }: TraceRow): Promise<void> {
    const { cluster, workloads } = this.#simulation;
    const { kind, selector, strategy, minReadySeconds, podManagementPolicy, firstOrdinal, claimTemplates } = workload;
    const ref = { name: workload.metadata.name, namespace: namespaceOf(workload) };
    if (kind === 'Job') {
      if (runMs !== undefined && replicas > 0) this.#startJob(workload, replicas, runMs);
    } else if (kind === 'Pod') {
      const { metadata, spec } = this.#templateOf(workload);
      cluster.ensureNamespace(ref.namespace);
      await cluster.create('Pod', { metadata: { ...metadata, ...ref }, spec });
    } else if (this.#created.has(workload)) {
      workloads.scale({ ...ref, kind }, replicas);
    } else {
      this.#created.add(workload);
      const common = { ...ref, replicas, selector, minReadySeconds, template: this.#templateOf(workload) };
      const stateful = { podManagementPolicy, ordinals: { start: firstOrdinal }, volumeClaimTemplates: claimTemplates };
      workloads.set(kind === 'StatefulSet' ? { ...common, kind, ...stateful } : { ...common, kind, strategy });
    }
  }

  /** Each row is a Job of its own, which replaces a pod however often it is evicted. */
  #startJob(workload: SimulatedWorkload, pods: number, runMs: number): void {
    this.#simulation.workloads.set({
      kind: 'Job',
      name: `${workload.metadata.name.slice(0, 52)}-${++this.#jobsStarted}`,
      namespace: namespaceOf(workload),
      template: this.#templateOf(workload, { [RUN_SECONDS]: String(runMs / SECOND) }),
      parallelism: pods,
      completions: pods,
      backoffLimit: Number.POSITIVE_INFINITY,
      ttlSecondsAfterFinished: 0,
    });
  }

  #templateOf(workload: SimulatedWorkload, extra: Labels = {}): PodTemplate {
    const { metadata, spec } = workload.template;
    const index = String(this.#workloads.indexOf(workload));
    const annotations = { ...metadata?.annotations, ...extra, [WORKLOAD_INDEX]: index };
    return { metadata: { ...metadata, annotations }, spec };
  }
}
