import { formatDuration, HOUR, MINUTE } from '../../model/values/duration.ts';
import { printable } from '../../model/values/text.ts';
import type { Health } from '../operations/health.ts';
import { renderJson } from '../render/json.ts';
import { type Terminal, terminalOf, wrap } from '../render/terminal.ts';

export interface OutputFlags {
  output: 'table' | 'json';
}

/** Prints a report as JSON, or as its sections with a blank line between them. */
export function print<T>(
  { output }: OutputFlags,
  report: T,
  render: (report: T, terminal: Terminal) => string[],
): void {
  const text = (): string => `${render(report, terminalOf(process.stdout)).filter(Boolean).join('\n\n')}\n`;
  process.stdout.write(output === 'json' ? renderJson(report) : text());
}

/** Text from a cluster or an account, as prose. */
export function prose(text: string, terminal: Terminal, lead = ''): string {
  return wrap(printable(text), terminal, lead);
}

export function bullets(texts: readonly string[], terminal: Terminal): string[] {
  return texts.map((text) => prose(text, terminal, '  - '));
}

/** An age in its largest unit, as kubectl shows it. */
export function age(time: string | undefined, now: number): string {
  if (!time) return '-';
  const ms = now - Date.parse(time);
  if (ms >= 48 * HOUR) return `${Math.floor(ms / (24 * HOUR))}d`;
  const unit = [HOUR, MINUTE].find((each) => ms >= 2 * each) ?? 1;
  return formatDuration(Math.floor(ms / unit) * unit);
}

export function renderHealth(
  { state, lastSweepAt, lastPassAt, problems }: Health,
  terminal: Terminal,
  now: number,
): string {
  const { bold, green, red, yellow } = terminal.colors;
  const planned = lastPassAt ? `, and provision last looked at the pods ${age(lastPassAt, now)} ago` : '';
  const headline = {
    Alive: `${green('The functions are running.')} The last sweep was ${age(lastSweepAt, now)} ago${planned}.`,
    Failing: `${bold(yellow('The functions are failing.'))} Run \`dovetail doctor\`.`,
    Silent: `${bold(red('The functions show no sign of life,'))} so expect no node to come or go. Run \`dovetail doctor\`.`,
  }[state];
  return [wrap(headline, terminal), ...bullets(problems, terminal)].join('\n');
}
