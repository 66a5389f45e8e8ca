import type { MetricName } from '../../lib/controllers/ports/telemetry.ts';
import { messageOf } from '../../lib/model/values/errors.ts';
import type { Simulation } from '../simulation.ts';

export type Counts = Map<string, number>;

/** What the functions did and said, in counts. */
export class Activity {
  /** By function. */
  readonly invocations: Counts = new Map();
  /** Each by reason. */
  readonly moves: Counts = new Map();
  readonly movesCalledOff: Counts = new Map();
  readonly terminations: Counts = new Map();
  /** By function and message: what was logged as a warning or an error, and the invocations that failed. */
  readonly complaints: Counts = new Map();
  /** By the keys of `complaints`: the latest `cause` that was logged with each. */
  readonly causes = new Map<string, string>();
  readonly #recording: Simulation['recording'];

  constructor({ runner, recording }: Simulation) {
    this.#recording = recording;
    runner.on('invoked', ({ function: name, outcome, error }) => {
      count(this.invocations, name);
      if (outcome === 'Threw') count(this.complaints, `${name}: ${messageOf(error)}`);
      if (outcome === 'TimedOut') count(this.complaints, `${name}: Timed out`);
    });
  }

  /** Counts what has been recorded since the last call, and drops it, since a long run's logs would fill the memory. */
  collect(): void {
    const byMetric: Partial<Record<MetricName, Counts>> = {
      // Recorded once for each move that is carried out.
      SavingsPerHour: this.moves,
      MovesCalledOff: this.movesCalledOff,
      Terminations: this.terminations,
    };
    for (const { name, reason = 'Other' } of this.#recording.measurements.splice(0)) {
      const counts = byMetric[name];
      if (counts) count(counts, reason);
    }
    for (const line of this.#recording.complaints()) {
      const key = `${line.function}: ${line.message}`;
      count(this.complaints, key);
      if (typeof line.fields.cause === 'string') this.causes.set(key, line.fields.cause);
    }
    this.#recording.lines.length = 0;
  }
}

function count(counts: Counts, key: string): void {
  counts.set(key, (counts.get(key) ?? 0) + 1);
}
