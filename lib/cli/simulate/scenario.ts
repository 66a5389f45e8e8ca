import { demandOverTime } from '../../../sandbox/simulate/demand.ts';
import type { Scenario, SimulatedWorkload } from '../../../sandbox/simulate/scenario.ts';
import { controllerOf, isDeleting, keyOf } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { isDaemonPod, isStaticPod } from '../../model/pods.ts';
import { sumBy } from '../../model/values/collections.ts';
import { HOUR, SECOND } from '../../model/values/duration.ts';
import { plural } from '../../model/values/text.ts';
import type { Inventory } from '../input/inventory.ts';
import { InputError } from '../input/manifests/diagnostics.ts';
import { podsByWorkload } from '../input/replicas.ts';
import { firstFew } from '../render/figures.ts';
import { SIMULATION_LIMITS } from './limits.ts';
import { type TraceFile, traceRowsOf } from './trace.ts';

/**
 * Joins the manifests' workloads and the trace. With no `hours` it lasts until the last row, rounded up to a whole hour.
 * Throws an `InputError` for a bad row, or for too many pods.
 */
export function scenarioOf(inventory: Inventory, file: TraceFile, hours: number | undefined): Scenario {
  const owned = podsByWorkload(inventory.workloads, inventory.pods);
  const replicas = new Set([...owned.values()].flat());
  const others = inventory.pods.filter(
    (pod) => !replicas.has(pod) && !isDaemonPod(pod) && !isStaticPod(pod) && !isDeleting(pod),
  );
  const workloads = [
    ...[...owned.keys()]
      .filter((workload) => !isDeleting(workload))
      .map((workload) => (workload.kind === 'Job' ? { ...workload, replicas: 0 } : workload)),
    ...others.filter((pod) => !controllerOf(pod)).map(workloadOfBarePod),
  ];
  if (workloads.length === 0) {
    throw new InputError(['The input has no Deployment, StatefulSet, Job or Pod, so there is nothing to simulate']);
  }
  const rows = traceRowsOf(file, workloads);
  const durationMs = Math.ceil((hours ?? Math.max(1, Math.ceil((rows.at(-1)?.atMs ?? 0) / HOUR))) * HOUR);
  const orphans = others.filter(controllerOf).map(keyOf);
  const leftOut = `${plural(orphans.length, 'pod')} whose controller is not in the input: ${firstFew(orphans, 3)}`;
  const warnings = [
    ...(rows.length === 0 ? [`${file.name} has no rows, so every workload keeps its manifest's count`] : []),
    ...(orphans.length > 0 ? [`Left out ${leftOut}`] : []),
  ];
  const scenario = { workloads, trace: rows.filter(({ atMs }) => atMs < durationMs), durationMs, warnings };
  checkPodCount(scenario);
  return scenario;
}

function workloadOfBarePod({ metadata, spec }: Pod): SimulatedWorkload {
  const { labels, annotations } = metadata;
  const template = { metadata: { labels, annotations }, spec: { ...spec, nodeName: undefined } };
  return { kind: 'Pod', metadata, replicas: 1, firstOrdinal: 0, template, claimTemplates: [] };
}

function checkPodCount(scenario: Scenario): void {
  for (const { atMs, replicas } of demandOverTime(scenario)) {
    const pods = sumBy(replicas.values(), (count) => count);
    if (pods <= SIMULATION_LIMITS.pods) continue;
    throw new InputError([
      `At second ${atMs / SECOND} the workloads want ${pods} pods, more than the limit of ${SIMULATION_LIMITS.pods}`,
    ]);
  }
}
