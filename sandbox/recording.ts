import type { Clock } from '../lib/controllers/ports/clock.ts';
import type { Log, MetricName, Metrics } from '../lib/controllers/ports/telemetry.ts';

export interface LogLine {
  at: number;
  function: string;
  level: keyof Log;
  message: string;
  fields: Record<string, unknown>;
}

/** Keeps what the functions log and measure, in place of CloudWatch. */
export class Recording implements Metrics {
  readonly lines: LogLine[] = [];
  readonly measurements: { name: MetricName; value: number; reason?: string }[] = [];
  readonly #clock: Clock;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  logOf(name: string): Log {
    const at =
      (level: keyof Log): Log['info'] =>
      (message, fields = {}) =>
        this.lines.push({ at: this.#clock.now(), function: name, level, message, fields });
    return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
  }

  record(name: MetricName, value: number, reason?: string): void {
    this.measurements.push({ name, value, reason });
  }

  logged(message: string): LogLine[] {
    return this.lines.filter((line) => line.message === message);
  }

  /** The warnings and the errors. */
  complaints(): LogLine[] {
    return this.lines.filter(({ level }) => level === 'warn' || level === 'error');
  }
}
