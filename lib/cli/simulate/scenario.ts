import { demandOverTime } from '../../../sandbox/simulate/demand.ts';
import type { Scenario } from '../../../sandbox/simulate/scenario.ts';
import { isDeleting, keyOf } from '../../model/objects/meta.ts';
import { isDaemonPod, isStaticPod } from '../../model/pods.ts';
import { sumBy } from '../../model/values/collections.ts';
import { HOUR, SECOND } from '../../model/values/duration.ts';
import { plural } from '../../model/values/text.ts';
import type { Inventory } from '../input/inventory.ts';
import { InputError } from '../input/manifests/diagnostics.ts';
import { podsByWorkload } from '../input/replicas.ts';
import { firstFew } from '../render/figures.ts';
import { impliedWorkloads } from './implied-workloads.ts';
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
  const implied = impliedWorkloads(others);
  const workloads = [
    ...[...owned.keys()]
      .filter((workload) => !isDeleting(workload))
      .map((workload) => (workload.kind === 'Job' ? { ...workload, replicas: 0 } : workload)),
    ...implied.workloads,
  ];
  const orphans = implied.leftOut.map(keyOf);
  const leftOut = `Left out ${plural(orphans.length, 'pod')} whose controller is not in the input: ${firstFew(orphans, 3)}`;
  const warnings = orphans.length > 0 ? [leftOut] : [];
  if (workloads.length === 0) {
    throw new InputError([['The input has no workload to simulate', ...warnings].join('. ')]);
  }
  const rows = traceRowsOf(file, workloads);
  const durationMs = Math.ceil((hours ?? Math.max(1, Math.ceil((rows.at(-1)?.atMs ?? 0) / HOUR))) * HOUR);
  if (rows.length === 0) warnings.push(`${file.name} has no rows, so every workload keeps its manifest's count`);
  const scenario = { workloads, trace: rows.filter(({ atMs }) => atMs < durationMs), durationMs, warnings };
  checkPodCount(scenario);
  return scenario;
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
