import { groupBy } from '../../lib/model/values/collections.ts';
import type { Scenario, SimulatedWorkload, TraceRow } from './scenario.ts';

export interface Demand {
  atMs: number;
  /** The pods that each workload wants from then on. The map is reused for the next step. */
  replicas: ReadonlyMap<SimulatedWorkload, number>;
}

/**
 * The demand at the start and at each change, if every Job's pod ran from the moment of its row. `alsoAtMs` adds steps
 * at which no workload changes.
 */
export function* demandOverTime(scenario: Scenario, alsoAtMs: readonly number[] = []): Generator<Demand> {
  const { workloads, trace, durationMs } = scenario;
  const jobEnds = trace.flatMap(({ atMs, runMs, workload, replicas }): TraceRow[] =>
    runMs === undefined ? [] : [{ atMs: atMs + runMs, runMs, workload, replicas: -replicas }],
  );
  const rowsByTime = groupBy([...trace, ...jobEnds], ({ atMs }) => atMs);
  const times = [...new Set([0, ...rowsByTime.keys(), ...alsoAtMs])].filter((atMs) => atMs < durationMs);
  const replicas = new Map(workloads.map((workload) => [workload, workload.replicas]));
  for (const atMs of times.sort((a, b) => a - b)) {
    for (const row of rowsByTime.get(atMs) ?? []) {
      const running = row.runMs === undefined ? 0 : (replicas.get(row.workload) ?? 0);
      replicas.set(row.workload, running + row.replicas);
    }
    yield { atMs, replicas };
  }
}
