import type { Clock } from '../../controllers/ports/clock.ts';
import { SECOND } from '../../model/values/duration.ts';
import { printable } from '../../model/values/text.ts';
import { type Terminal, wrap } from '../render/terminal.ts';

const INDENT = ' '.repeat(7);

/** Prints a story as lines stamped with the simulated time. */
export class EventPrinter {
  readonly terminal: Terminal;
  readonly #clock: Clock;
  readonly #startedAt: number;
  readonly #write: (text: string) => void;

  constructor(clock: Clock, terminal: Terminal, write: (text: string) => void) {
    this.terminal = terminal;
    this.#clock = clock;
    this.#startedAt = clock.now();
    this.#write = write;
  }

  title(title: string, subtitle: string): void {
    const { bold, dim } = this.terminal.colors;
    this.#write(`${bold(title)}\n${dim(wrap(subtitle, this.terminal))}\n\n`);
  }

  event(text: string): void {
    const seconds = Math.floor((this.#clock.now() - this.#startedAt) / SECOND);
    const stamp = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`.padStart(INDENT.length - 2);
    this.#write(`${wrap(printable(text), this.terminal, `${stamp}  `)}\n`);
  }

  /** Goes on from the last line. */
  detail(text: string): void {
    for (const line of text.split('\n')) this.#write(`${wrap(printable(line), this.terminal, INDENT)}\n`);
  }

  show(table: string): void {
    this.#write(`\n${table}\n\n`);
  }

  notes(notes: readonly string[]): void {
    const lines = notes.map((note) => wrap(printable(note.replace(/\.?$/, '.')), this.terminal));
    this.#write(`\n${this.terminal.colors.dim(lines.join('\n'))}\n`);
  }
}
