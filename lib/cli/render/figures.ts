import { GIB, MIB } from '../../model/values/quantity.ts';

const HOURS_A_MONTH = 730;
const BAR_CELLS = 8;

/** Such as `$0.0765`, with a fixed number of decimals so that a column lines up. */
export function dollars(amount: number, decimals = 4): string {
  return `$${amount.toLocaleString('en-US', { minimumFractionDigits: decimals, maximumFractionDigits: decimals })}`;
}

/** A total: to the cent once fractions of one no longer matter. */
export function dollarsAnHour(amount: number): string {
  return dollars(amount, amount < 10 ? 4 : 2);
}

export function dollarsAMonth(perHour: number): string {
  return dollars(perHour * HOURS_A_MONTH, perHour * HOURS_A_MONTH < 10 ? 2 : 0);
}

/** Rounded down, so that only what is full reads 100%. */
export function percent(fraction: number): string {
  return `${Math.floor(fraction * 100 + 1e-9)}%`;
}

/** How full something is, such as `██████░░  78%`. Every bar is as wide as every other. */
export function bar(fraction: number): string {
  const filled = Math.max(fraction > 0 ? 1 : 0, Math.round(Math.min(1, fraction) * BAR_CELLS));
  return `${'█'.repeat(filled)}${'░'.repeat(BAR_CELLS - filled)} ${percent(fraction).padStart(4)}`;
}

/** An amount of CPU or memory for reading rather than for parsing, such as `3.92` or `14.5Gi`. */
export function roughAmount(resource: 'cpu' | 'memory', amount: number): string {
  const rough = (value: number): number => (value < 100 ? Number(value.toPrecision(3)) : Math.round(value));
  if (resource === 'cpu') return String(rough(amount / 1000));
  return amount < GIB ? `${rough(amount / MIB)}Mi` : `${rough(amount / GIB)}Gi`;
}

/** Such as `a, b and 7 more`. */
export function firstFew(names: readonly string[], most: number): string {
  const rest = names.length - most;
  return rest > 0 ? `${names.slice(0, most).join(', ')} and ${rest.toLocaleString('en-US')} more` : names.join(', ');
}
