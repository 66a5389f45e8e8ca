import { dollars } from '../figures.ts';
import { hasSuffered, type IntervalResult, type SimulationResult } from '../simulation-result.ts';
import { duration, headlinesOf, titleOf, WORKLOAD_COLUMNS } from '../simulation-summary.ts';
import { CHART_STYLE, chart, type Series } from './chart.ts';
import { figure, page, table } from './frame.ts';
import { html, type Markup } from './markup.ts';
import { notes } from './plan-page.ts';

/** A simulation as one page. */
export function renderSimulationPage(result: SimulationResult): string {
  const totals = headlinesOf(result).map(({ title, value, detail, isBad }) =>
    figure(title, value, detail, isBad ? 'bad' : ''),
  );
  return page(
    `Dovetail simulation: ${titleOf(result)}`,
    html`${CHART_STYLE}<dl class="totals">${totals}</dl> ${charts(result)} ${sufferers(result)} ${notes(result)}`,
  );
}

function charts({ timeline, hours }: SimulationResult): Markup {
  const edgesSeconds = [...timeline.map(({ seconds }) => seconds), hours * 3600];
  const series = (name: string, style: Series['style'], field: keyof IntervalResult): Series => ({
    name,
    style,
    values: timeline.map((interval) => interval[field]),
  });
  const counts = (title: string, ...all: Series[]): Markup =>
    chart({ title, series: all, edgesSeconds, format: (value) => value.toLocaleString('en-US'), isCount: true });
  const bill = chart({
    title: 'Cost an hour',
    series: [series('Bill', 'area', 'costPerHour'), series('Ideal', 'dashes', 'idealCostPerHour')],
    edgesSeconds,
    format: (value) => dollars(value, value > 0 && value < 0.1 ? 3 : 2),
  });
  return html`
    ${bill}
    ${counts('Nodes', series('Nodes', 'area', 'nodes'))}
    ${counts('Pending pods', series('Pending pods', 'bars', 'pendingPods'))}
    ${counts(
      `Evictions and outages in each ${duration(edgesSeconds[1] ?? 0)}`,
      series('Evictions', 'bars', 'evictions'),
      series('Outages', 'alerts', 'outages'),
    )}
  `;
}

function sufferers({ workloads }: SimulationResult): Markup {
  const title = 'Workloads that suffered most';
  const rows = workloads
    .filter(hasSuffered)
    .map((workload) => [workload.name, workload.kind, ...WORKLOAD_COLUMNS.map(({ text }) => text(workload))]);
  if (rows.length === 0) return html`<h2>${title}</h2><p>None: no pod was evicted, interrupted or left pending.</p>`;
  return table(title, ['Workload', 'Kind', ...WORKLOAD_COLUMNS.map((column) => column.title)], rows);
}
