import { z } from 'zod';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;

const UNIT_MS = { h: HOUR, m: MINUTE, s: SECOND, ms: 1 };
const DURATION = '([0-9]+(\\.[0-9]+)?(ms|s|m|h))+';

export const durationSchema = z
  .string()
  .max(32)
  .regex(new RegExp(`^${DURATION}$`), 'must be a duration, such as 30s, 15m or 1h30m');

export const durationOrNeverSchema = z
  .string()
  .max(32)
  .regex(new RegExp(`^(${DURATION}|Never)$`), 'must be Never or a duration, such as 30s, 15m or 1h30m');

/** The milliseconds in a duration that one of the schemas above accepted. `Never` is Infinity. */
export function durationMs(text: string): number {
  if (text === 'Never') return Number.POSITIVE_INFINITY;
  let total = 0;
  for (const [, amount, unit] of text.matchAll(/([\d.]+)(ms|s|m|h)/g)) {
    total += Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
  }
  return total;
}

/** A span of time to the nearest second, such as `2m40s`. */
export function formatDuration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / SECOND));
  const parts = { h: Math.floor(seconds / 3600), m: Math.floor(seconds / 60) % 60, s: seconds % 60 };
  const shown = Object.entries(parts).filter(([, amount]) => amount > 0);
  return shown.map(([unit, amount]) => `${amount}${unit}`).join('') || '0s';
}

export const timestampSchema = z.iso.datetime({ offset: true });

export function timestamp(epochMs: number): string {
  return new Date(epochMs).toISOString();
}
