import { formatDuration, SECOND } from '../../model/values/duration.ts';
import { plural } from '../../model/values/text.ts';
import { dollars } from './figures.ts';
import type { SimulationResult, Tally, WorkloadResult } from './simulation-result.ts';

/* The wording that the table and the page of a simulation share. */

export interface Headline {
  title: string;
  value: string;
  detail: string;
  isBad?: boolean;
}

export const WORKLOAD_COLUMNS: readonly { title: string; text(workload: WorkloadResult): string }[] = [
  { title: 'Outages', text: ({ outages }) => count(outages) },
  { title: 'Down for', text: ({ outageSeconds }) => duration(outageSeconds) },
  { title: 'Evictions', text: ({ evictions }) => count(evictions) },
  { title: 'Interrupted', text: ({ podsInterrupted }) => count(podsInterrupted) },
  { title: 'Longest wait', text: ({ maxPendingSeconds }) => duration(maxPendingSeconds) },
  { title: 'Still pending', text: ({ podsPendingAtEnd }) => count(podsPendingAtEnd) },
];

export function titleOf({ hours, workloads }: SimulationResult): string {
  return `${plural(workloads.length, 'workload')} over ${duration(hours * 3600)}`;
}

export function headlinesOf(result: SimulationResult): Headline[] {
  const { totalCost, idealCost, instanceCost, outages, pendingSeconds, podsPendingAtEnd, spotInterruptions } = result;
  const peakNodes = Math.max(...result.timeline.map(({ nodes }) => nodes));
  const headlines = [
    {
      title: 'Bill',
      value: money(totalCost),
      detail:
        totalCost === instanceCost
          ? againstIdeal(result)
          : `${againstIdeal(result)}; instances list at ${money(instanceCost)}`,
    },
    { title: 'Ideal', value: money(idealCost), detail: 'if every change were repacked at once and for free' },
    {
      title: 'Outages',
      value: count(outages),
      detail:
        outages > 0 ? `${duration(result.outageSeconds)} with no Ready pod` : 'no workload lost its last Ready pod',
      isBad: outages > 0,
    },
    { title: 'Evictions', value: count(result.evictions), detail: listed(result.evictionsByReason) },
    { title: 'Launches', value: count(result.launches), detail: `at most ${plural(peakNodes, 'node')} at once` },
    {
      title: 'Wait for a node',
      value: duration(pendingSeconds.median),
      detail: `median; p95 ${duration(pendingSeconds.p95)}, longest ${duration(pendingSeconds.max)}`,
    },
    spotInterruptions > 0 && {
      title: 'Spot interruptions',
      value: count(spotInterruptions),
      detail: `${plural(result.podsInterrupted, 'pod')} not drained in time`,
    },
    podsPendingAtEnd > 0 && {
      title: 'Still pending',
      value: count(podsPendingAtEnd),
      detail: 'with no node at the end',
      isBad: true,
    },
  ];
  return headlines.filter((headline) => headline !== false);
}

export function duration(seconds: number): string {
  return formatDuration(seconds * SECOND);
}

export function money(amount: number): string {
  return dollars(amount, amount > 0 && amount < 1 ? 4 : 2);
}

function count(value: number): string {
  return value.toLocaleString('en-US');
}

function againstIdeal({ totalCost, idealCost }: SimulationResult): string {
  if (idealCost === 0) return 'the ideal buys nothing';
  const percent = (100 * Math.abs(totalCost - idealCost)) / idealCost;
  return `${percent.toFixed(1)}% ${totalCost < idealCost ? 'below' : 'above'} the ideal`;
}

function listed(tally: Tally): string {
  return Object.entries(tally)
    .map(([reason, times]) => `${count(times)} ${reason}`)
    .join(', ');
}
