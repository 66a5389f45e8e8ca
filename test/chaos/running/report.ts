import { sumBy } from '../../../lib/model/values/collections.ts';
import { FAULTS } from '../faults/profile.ts';
import type { Outcome } from '../run-seed.ts';

export function failureOf({ seed, violation }: Outcome, sabotage?: string): string {
  const replay = `npm run chaos -- --seed ${seed}${sabotage ? ` --without ${sabotage}` : ''}`;
  return `Seed ${seed} broke "${violation?.invariant}": ${violation?.detail}\n  Replay it with: ${replay}`;
}

/** How often each fault fired and each thing happened, as Markdown tables. */
export function countsOf(outcomes: readonly Outcome[]): string {
  const table = (
    title: string,
    names: readonly string[],
    read: (outcome: Outcome) => Record<string, number>,
  ): string => {
    const rows = names.map((name) => {
      const counts = outcomes.map((outcome) => read(outcome)[name] ?? 0);
      const figures = [sumBy(counts, Number), counts.filter(Boolean).length];
      return `| ${name.padEnd(30)} | ${figures.map((figure) => figure.toLocaleString('en').padStart(9)).join(' | ')} |`;
    });
    return [
      `| ${title.padEnd(30)} |     Times |     Seeds |`,
      `|${'-'.repeat(32)}|----------:|----------:|`,
      ...rows,
    ].join('\n');
  };
  const events = [...new Set(outcomes.flatMap((outcome) => Object.keys(outcome.events)))].sort();
  return `${table('Fault', FAULTS, ({ faults }) => faults)}\n\n${table('Happening', events, (each) => each.events)}`;
}
