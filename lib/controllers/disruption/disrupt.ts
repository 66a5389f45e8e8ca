import type { Hint } from '../../model/hints.ts';
import { MINUTE, SECOND } from '../../model/values/duration.ts';
import type { Delivery } from '../ports/hints.ts';
import type { Context } from '../ports/index.ts';
import { LeaseLostError, withLease } from '../shared/lease.ts';
import { listAll } from '../shared/snapshot.ts';
import { advanceMoves, type Backlog } from './advance-moves.ts';
import { book, delayNextSearch, nextSearchInMs } from './agenda.ts';
import { recordBlockers } from './blockers.ts';
import { View } from './input.ts';
import { activeMoves, finishedReplacements, isReadyToCheck } from './moves.ts';
import { search, shortestConsolidateAfterMs } from './search.ts';

const LEASE_TIMEOUT_MS = 20 * SECOND;
const RETRY_AFTER_MS = 5 * SECOND;
/** As serverless.yml has it. A wait this long is left to the schedule. */
const SCHEDULED_EVERY_MS = 2 * MINUTE;

/** Advances the moves that are under way, and looks for nodes to remove or replace. */
export async function disrupt(context: Context, prompt: 'Schedule' | readonly Delivery<Hint>[]): Promise<void> {
  const claims = await listAll(context, 'NodeClaim');
  if (claims.length === 0) return;
  const searches = prompt === 'Schedule' || (await isSearchDue(context, prompt));
  const moves = activeMoves(claims);
  if (!searches && moves.length + finishedReplacements(claims).length === 0) return;

  const view = new View(context);
  const backlog: Backlog = { waitsMs: [], errors: [] };
  try {
    // Listing a large cluster's pods is slow, and provisioning should not wait for it.
    if (searches || moves.some((move) => isReadyToCheck(move, context.clock.now()))) await view.open();
    if (!(await runPass(context, view, backlog, searches))) {
      await book(context, searches ? 'DisruptionDue' : 'MoveDue', RETRY_AFTER_MS);
    }
  } finally {
    view.close();
  }
  if (backlog.waitsMs.length > 0) await book(context, 'MoveDue', Math.min(...backlog.waitsMs));
  if (backlog.errors.length > 0) throw new AggregateError(backlog.errors, 'Could not advance every move');
}

async function isSearchDue(context: Context, deliveries: readonly Delivery<Hint>[]): Promise<boolean> {
  if (!deliveries.some(({ message }) => message.kind === 'DisruptionDue')) return false;
  const leftMs = await nextSearchInMs(context);
  if (leftMs > 0) await book(context, 'DisruptionDue', leftMs);
  return leftMs === 0;
}

/** Returns false if another invocation had the Lease, or took it. */
async function runPass(context: Context, view: View, backlog: Backlog, searches: boolean): Promise<boolean> {
  const result = await withLease(context, { timeoutMs: LEASE_TIMEOUT_MS }, async (lease) => {
    const pass = { context, lease, view };
    const beganAt = context.clock.now();
    await advanceMoves(pass, backlog);
    if (!searches) return undefined;
    return search(pass, backlog).finally(() => delayNextSearch(context, beganAt));
  }).catch((error: unknown) => {
    if (error instanceof LeaseLostError) return undefined;
    throw error;
  });
  if (result?.outcome !== 'Held') return false;
  if (!result.value) return true;

  const { stored, seen, blocked } = result.value;
  await recordBlockers(context, stored.claims, seen.claims, blocked);
  const consolidateAfterMs = shortestConsolidateAfterMs(result.value);
  if (consolidateAfterMs < SCHEDULED_EVERY_MS)
    await book(context, 'DisruptionDue', Math.max(SECOND, consolidateAfterMs));
  return true;
}
