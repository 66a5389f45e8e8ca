import { more, notes } from './plan-table.ts';
import { hasSuffered, type SimulationResult, type WorkloadResult } from './simulation-result.ts';
import { headlinesOf, titleOf, WORKLOAD_COLUMNS } from './simulation-summary.ts';
import { type Column, renderTable } from './table.ts';
import { type Terminal, wrap } from './terminal.ts';

const MAX_WORKLOADS = 10;

/** A simulation for a person: the totals, and the workloads that suffered most. */
export function renderSimulation(result: SimulationResult, terminal: Terminal): string {
  const sections = [
    wrap(terminal.colors.bold(`Simulated ${titleOf(result)}`), terminal),
    totals(result, terminal),
    ...sufferers(result, terminal),
    ...notes(result, terminal),
  ];
  return `${sections.join('\n\n')}\n`;
}

function totals(result: SimulationResult, terminal: Terminal): string {
  const headlines = headlinesOf(result);
  const titleWidth = Math.max(...headlines.map(({ title }) => title.length));
  const valueWidth = Math.max(...headlines.map(({ value }) => value.length));
  const lines = headlines.map(({ title, value, detail, isBad }) => {
    const line = wrap(detail, terminal, `${title.padEnd(titleWidth)}  ${value.padStart(valueWidth)}  `).trimEnd();
    return isBad ? terminal.colors.red(line) : line;
  });
  return lines.join('\n');
}

function sufferers({ workloads }: SimulationResult, terminal: Terminal): string[] {
  const suffered = workloads.filter(hasSuffered);
  if (suffered.length === 0) return [];
  const columns: Column<WorkloadResult>[] = [
    { title: 'WORKLOAD', text: ({ name }) => name, shrinksTo: 20 },
    ...WORKLOAD_COLUMNS.map(({ title, text }, index) => ({
      title: title.toUpperCase(),
      text,
      align: 'right' as const,
      dropOrder: -index,
    })),
  ];
  const table = renderTable(columns, suffered.slice(0, MAX_WORKLOADS), terminal);
  return [
    terminal.colors.bold('Workloads that suffered most'),
    [table, ...more(suffered.length - MAX_WORKLOADS, 'workload', terminal)].join('\n'),
  ];
}
