import { Cron } from 'croner';
import { durationMs, durationSchema, SECOND } from './values/duration.ts';

/** Hours that recur, as budgets and `sleep` write them. */
interface Window {
  /** When it opens: five cron fields or a nickname such as `@daily`, on the clocks of `timeZone`. */
  schedule?: string;
  /** Elapsed time, so a change of the clocks neither lengthens nor shortens the window. */
  duration?: string;
  timeZone?: string;
}

export type WindowState =
  /** `until` is absent when one opening runs into the next with no end in sight. */
  | { kind: 'open'; until?: number }
  | { kind: 'closed' }
  /** It is neither open nor closed. Each caller takes the side on which nothing is disrupted. */
  | { kind: 'invalid'; problem: string };

interface Recurrence {
  cron: Cron;
  lengthMs: number;
}

/** How many openings in a row are followed in search of an end. */
const MAX_OPENINGS = 100;

/** Whether a window is open at `now`, and until when. It includes its first instant and not its last. */
export function windowAt(window: Window, now: number): WindowState {
  const parsed = parse(window);
  return typeof parsed === 'string' ? { kind: 'invalid', problem: parsed } : stateOf([parsed], now);
}

/** Whether any of the sound windows is open, and until when, where one may run into another. */
export function anyWindowAt(windows: readonly Window[], now: number): Exclude<WindowState, { kind: 'invalid' }> {
  const valid = windows.map(parse).filter((parsed) => typeof parsed !== 'string');
  return stateOf(valid, now);
}

/** What is wrong with a window, as a clause that names the field. */
export function windowProblem(window: Window): string | undefined {
  const parsed = parse(window);
  return typeof parsed === 'string' ? parsed : undefined;
}

/** Such as `2026-03-30 07:00 Europe/Berlin`. The zone must be sound. */
export function formatLocalTime(epochMs: number, timeZone = 'UTC'): string {
  const clock = new Intl.DateTimeFormat('sv-SE', { timeZone, dateStyle: 'short', timeStyle: 'short' });
  return `${clock.format(epochMs)} ${timeZone}`;
}

function stateOf(recurrences: readonly Recurrence[], now: number): Exclude<WindowState, { kind: 'invalid' }> {
  let until = now;
  for (let openings = 0; openings < MAX_OPENINGS; openings++) {
    const end = Math.max(until, ...recurrences.map((recurrence) => endOfOpeningAt(recurrence, until)));
    if (end === until) return until === now ? { kind: 'closed' } : { kind: 'open', until };
    until = end;
  }
  return { kind: 'open' };
}

/** When the last opening at or before `time` ends. Croner looks strictly back, in whole seconds. */
function endOfOpeningAt({ cron, lengthMs }: Recurrence, time: number): number {
  const [opening] = cron.previousRuns(1, new Date(Math.floor(time / SECOND) * SECOND + SECOND));
  return opening ? opening.getTime() + lengthMs : Number.NEGATIVE_INFINITY;
}

function parse({ schedule, duration, timeZone = 'UTC' }: Window): Recurrence | string {
  if (schedule === undefined) return 'schedule is missing';
  if (duration === undefined) return 'a schedule needs a duration';
  const lengthMs = durationSchema.safeParse(duration).success ? durationMs(duration) : 0;
  if (lengthMs <= 0) return `duration ${JSON.stringify(duration)} is not a span of time, such as 8h`;
  if (!isTimeZone(timeZone)) {
    return `timeZone ${JSON.stringify(timeZone)} is not an IANA time zone, such as Europe/Berlin`;
  }
  const problem = `schedule ${JSON.stringify(schedule)} is not a cron expression, such as "0 20 * * 1-5"`;
  // Croner would take text with a colon for a single date.
  if (schedule.includes(':') || schedule.trim() === '') return problem;
  try {
    const cron = new Cron(schedule, { timezone: timeZone, mode: '5-part', sloppyRanges: true });
    return cron.nextRun(new Date(0)) ? { cron, lengthMs } : `schedule ${JSON.stringify(schedule)} never comes`;
  } catch (error) {
    return `${problem} (${(error as Error).message.replace(/^CronPattern: |\.$/g, '')})`;
  }
}

const knownZones = new Set<string>();

function isTimeZone(timeZone: string): boolean {
  if (knownZones.has(timeZone)) return true;
  // Newer releases of Node accept an offset, and older ones do not.
  if (!/^[A-Za-z]/.test(timeZone)) return false;
  try {
    new Intl.DateTimeFormat('en', { timeZone });
  } catch {
    return false;
  }
  knownZones.add(timeZone);
  return true;
}
