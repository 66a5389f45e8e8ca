import type { Log } from '../../controllers/ports/telemetry.ts';
import { printable } from '../../model/values/text.ts';
import type { Terminal } from '../render/terminal.ts';

const COLORS = { debug: 'dim', info: 'cyan', warn: 'yellow', error: 'red' } as const;
const NAME_WIDTH = 'provision'.length;

export interface LogEntry {
  at: Date;
  level: keyof Log;
  /** The function that wrote it. */
  name: string;
  message: string;
  fields?: Record<string, unknown>;
}

/** A function's log, handed on entry by entry. */
export function logTo(write: (entry: LogEntry) => void, name: string): Log {
  const writer =
    (level: keyof Log): Log['info'] =>
    (message, fields) =>
      write({ at: new Date(), level, name, message, fields });
  return { debug: writer('debug'), info: writer('info'), warn: writer('warn'), error: writer('error') };
}

/** For a person. */
export function readableLine({ at, level, name, message, fields = {} }: LogEntry, { colors }: Terminal): string {
  const pairs = Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}=${JSON.stringify(value, withErrors).replace(/^"([^\s"]+)"$/, '$1')}`);
  const lead = `${colors.dim(at.toTimeString().slice(0, 8))} ${colors[COLORS[level]](level.padEnd(5))}`;
  return `${lead} ${name.padEnd(NAME_WIDTH)} ${printable(message)} ${colors.dim(printable(pairs.join(' ')))}`.trimEnd();
}

/** For a pipe: the fields that CloudWatch would get, with the function's name for Lambda's own. */
export function jsonLine({ at, level, name, message, fields }: LogEntry): string {
  const own = { level: level.toUpperCase(), message, timestamp: at.toISOString(), function: name };
  return JSON.stringify({ ...own, ...fields, ...own }, withErrors);
}

function withErrors(_key: string, value: unknown): unknown {
  return value instanceof Error ? value.message : value;
}
