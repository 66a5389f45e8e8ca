/** Counts by reason or by name, largest first. */
export type Tally = Record<string, number>;

/** What `simulate -o json` prints, and the other formats show. docs/simulate.md explains each field. */
export interface SimulationResult {
  hours: number;
  seed: number;
  instanceCost: number;
  totalCost: number;
  idealCost: number;
  launches: number;
  evictions: number;
  outages: number;
  outageSeconds: number;
  pendingSeconds: { median: number; p95: number; max: number };
  podsCreated: number;
  podsPendingAtEnd: number;
  spotInterruptions: number;
  podsInterrupted: number;
  evictionsByReason: Tally;
  movesByReason: Tally;
  movesCalledOffByReason: Tally;
  terminationsByReason: Tally;
  invocations: Tally;
  /** Those that suffered most come first. */
  workloads: WorkloadResult[];
  timeline: IntervalResult[];
  warnings: string[];
}

export interface WorkloadResult {
  /** `NAMESPACE/NAME`. */
  name: string;
  kind: string;
  evictions: number;
  outages: number;
  outageSeconds: number;
  podsCreated: number;
  podsInterrupted: number;
  podsPendingAtEnd: number;
  maxPendingSeconds: number;
}

export interface IntervalResult {
  /** When the interval begins. It ends with the next. */
  seconds: number;
  /** Means. */
  costPerHour: number;
  idealCostPerHour: number;
  /** The most at any one time. */
  nodes: number;
  pendingPods: number;
  /** Counts. */
  launches: number;
  evictions: number;
  outages: number;
}

export function hasSuffered({ evictions, outages, podsInterrupted, podsPendingAtEnd }: WorkloadResult): boolean {
  return evictions + outages + podsInterrupted + podsPendingAtEnd > 0;
}
