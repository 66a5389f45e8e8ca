import type { Clock } from '../../controllers/ports/clock.ts';
import { SECOND } from '../../model/values/duration.ts';
import { printable } from '../../model/values/text.ts';
import { terminalOf, wrap } from '../render/terminal.ts';

const INDENT = ' '.repeat(7);

/** Prints the demo's events as lines stamped with the simulated time. */
export class EventPrinter {
  readonly terminal = terminalOf(process.stdout);
  readonly #clock: Clock;
  readonly #startedAt: number;

  constructor(clock: Clock) {
    this.#clock = clock;
    this.#startedAt = clock.now();
  }

  title(title: string, subtitle: string): void {
    const { bold, dim } = this.terminal.colors;
    process.stdout.write(`${bold(title)}\n${dim(wrap(subtitle, this.terminal))}\n\n`);
  }

  event(text: string): void {
    const seconds = Math.floor((this.#clock.now() - this.#startedAt) / SECOND);
    const stamp = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`.padStart(INDENT.length - 2);
    process.stdout.write(`${wrap(printable(text), this.terminal, `${stamp}  `)}\n`);
  }

  /** Goes on from the last line. */
  detail(text: string): void {
    for (const line of text.split('\n')) process.stdout.write(`${wrap(printable(line), this.terminal, INDENT)}\n`);
  }

  show(table: string): void {
    process.stdout.write(`\n${table}\n\n`);
  }

  notes(notes: readonly string[]): void {
    const lines = notes.map((note) => wrap(printable(note.replace(/\.?$/, '.')), this.terminal));
    process.stdout.write(`\n${this.terminal.colors.dim(lines.join('\n'))}\n`);
  }
}
