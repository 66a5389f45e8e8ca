import { MIB } from '../../model/values/quantity.ts';
import { formatAmount } from '../../model/values/resources.ts';

const MOST_NAMED = 4;

/** Distinct names, of which only the first few are spelt out: `a, b, c, d and 12 more`. */
export function listOf(names: Iterable<string>): string {
  const all = [...new Set(names)];
  const named = all.slice(0, MOST_NAMED).join(', ');
  return all.length > MOST_NAMED ? `${named} and ${all.length - MOST_NAMED} more` : named;
}

/** Room that is no round number of bytes, rounded down to one that can be read. */
export function formatRoom(resource: string, amount: number): string {
  const isBytes = resource === 'memory' || resource === 'ephemeral-storage';
  return formatAmount(resource, Math.max(0, isBytes ? Math.floor(amount / MIB) * MIB : amount));
}
