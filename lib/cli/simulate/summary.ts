import type { InstanceRecord } from '../../../sandbox/simulate/instance-ledger.ts';
import type { WorkloadRecord } from '../../../sandbox/simulate/pod-ledger.ts';
import { type History, START } from '../../../sandbox/simulate/replay.ts';
import type { SettingsSpec } from '../../model/api/settings.ts';
import { keyOf } from '../../model/objects/meta.ts';
import { groupBy, sumBy } from '../../model/values/collections.ts';
import { HOUR, SECOND } from '../../model/values/duration.ts';
import { Pricer } from '../../planning/cluster/pricer.ts';
import type { IntervalResult, SimulationResult, Tally, WorkloadResult } from '../render/simulation-result.ts';
import type { Ideal } from './ideal.ts';
import { Intervals, type Rate, type Span, totalOf } from './timeline.ts';

export interface Run {
  history: History;
  ideal: Ideal;
  settings: SettingsSpec;
  durationMs: number;
}

/** The figures of a run. */
export function summarize(run: Run): Omit<SimulationResult, 'seed' | 'warnings'> {
  const { history, ideal, settings, durationMs } = run;
  const { activity, instances } = history;
  const pricer = new Pricer(history.catalog, settings);
  const billed = (priceOf: (record: InstanceRecord) => number): Rate[] =>
    instances.map((record) => ({
      ...spanOf({ from: record.instance.launchedAt, until: record.until }, durationMs),
      perHour: priceOf(record),
    }));
  const bill = billed(({ instance, labels }) => pricer.ofOffering(instance, labels));
  const idealBill = ideal.steps.map(({ atMs, costPerHour }, index) => ({
    fromMs: atMs,
    untilMs: ideal.steps[index + 1]?.atMs ?? durationMs,
    perHour: costPerHour,
  }));
  const workloads = history.workloads.map((record) => workloadResult(record, durationMs)).sort(bySuffering);
  const waits = history.workloads.flatMap(boundWaitsOf).sort((a, b) => a - b);
  const evictions = groupBy(
    history.workloads.flatMap((record) => record.evictions),
    ({ reason }) => reason,
  );
  return {
    hours: durationMs / HOUR,
    instanceCost: costOf(billed(({ instance }) => instance.pricePerHour)),
    totalCost: costOf(bill),
    idealCost: costOf(idealBill),
    launches: instances.length,
    evictions: sumBy(workloads, (each) => each.evictions),
    outages: sumBy(workloads, (each) => each.outages),
    outageSeconds: round(
      sumBy(workloads, (each) => each.outageSeconds),
      3,
    ),
    pendingSeconds: { median: percentile(waits, 50), p95: percentile(waits, 95), max: percentile(waits, 100) },
    podsCreated: sumBy(workloads, (each) => each.podsCreated),
    podsPendingAtEnd: sumBy(workloads, (each) => each.podsPendingAtEnd),
    spotInterruptions: history.spotInterruptions,
    podsInterrupted: sumBy(workloads, (each) => each.podsInterrupted),
    evictionsByReason: tallyOf([...evictions].map(([reason, all]) => [reason, all.length])),
    movesByReason: tallyOf(activity.moves),
    movesCalledOffByReason: tallyOf(activity.movesCalledOff),
    terminationsByReason: tallyOf(activity.terminations),
    invocations: tallyOf(activity.invocations),
    workloads,
    timeline: timelineOf(run, bill, idealBill),
  };
}

function workloadResult(record: WorkloadRecord, durationMs: number): WorkloadResult {
  const { workload, evictions, outages, podsInterrupted, waits } = record;
  const outageMs = sumBy(outages, ({ from, until = START + durationMs }) => until - from);
  return {
    name: keyOf(workload),
    kind: workload.kind,
    evictions: evictions.length,
    outages: outages.length,
    outageSeconds: round(outageMs / SECOND, 3),
    podsCreated: waits.length,
    podsInterrupted,
    podsPendingAtEnd: waits.filter(({ until }) => until === undefined).length,
    maxPendingSeconds: boundWaitsOf(record).reduce((most, seconds) => Math.max(most, seconds), 0),
  };
}

/** In seconds, for each pod that was bound. */
function boundWaitsOf({ waits }: WorkloadRecord): number[] {
  return waits.flatMap(({ from, until, wasBound }) => (wasBound && until ? round((until - from) / SECOND, 3) : []));
}

function bySuffering(a: WorkloadResult, b: WorkloadResult): number {
  return (
    b.outages - a.outages ||
    b.podsPendingAtEnd - a.podsPendingAtEnd ||
    b.evictions + b.podsInterrupted - (a.evictions + a.podsInterrupted) ||
    a.name.localeCompare(b.name, 'en')
  );
}

function timelineOf({ history, durationMs }: Run, bill: readonly Rate[], ideal: readonly Rate[]): IntervalResult[] {
  const { workloads } = history;
  const intervals = new Intervals(durationMs);
  const [costs, idealCosts] = [intervals.means(bill), intervals.means(ideal)];
  const nodes = intervals.peaks(bill);
  const pending = intervals.peaks(workloads.flatMap(({ waits }) => waits.map((wait) => spanOf(wait, durationMs))));
  const launches = intervals.counts(bill.map(({ fromMs }) => fromMs));
  const evictions = intervals.counts(workloads.flatMap((each) => each.evictions.map(({ at }) => at - START)));
  const outages = intervals.counts(workloads.flatMap((each) => each.outages.map(({ from }) => from - START)));
  return intervals.startsMs.map((atMs, index) => {
    const at = (series: readonly number[]): number => round(series[index] ?? 0, 6);
    return {
      seconds: atMs / SECOND,
      costPerHour: at(costs),
      idealCostPerHour: at(idealCosts),
      nodes: at(nodes),
      pendingPods: at(pending),
      launches: at(launches),
      evictions: at(evictions),
      outages: at(outages),
    };
  });
}

/** What has not ended lasts until the end of the run. */
function spanOf({ from, until }: { from: number; until?: number }, durationMs: number): Span {
  return { fromMs: from - START, untilMs: until === undefined ? durationMs : until - START };
}

function costOf(rates: readonly Rate[]): number {
  return round(sumBy(rates, totalOf), 6);
}

/** By nearest rank, and 0 of no values. */
function percentile(sorted: readonly number[], percent: number): number {
  return sorted[Math.ceil((sorted.length * percent) / 100) - 1] ?? 0;
}

function tallyOf(counts: Iterable<[string, number]>): Tally {
  return Object.fromEntries([...counts].sort(([, a], [, b]) => b - a));
}

function round(value: number, decimals: number): number {
  return Number(value.toFixed(decimals));
}
