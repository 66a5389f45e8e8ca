import { z } from 'zod';
import type { NodeClaim } from '../../model/api/node-claim.ts';
import { SECOND, timestamp, timestampSchema } from '../../model/values/duration.ts';
import type { Context } from '../ports/index.ts';
import { type Store, StoredDocument } from '../shared/documents.ts';
import { isFailed } from './moves.ts';

/* When `disrupt` runs between its scheduled times. All of this only saves time: the schedule alone finishes every move. */

const MIN_SEARCH_GAP_MS = 5 * SECOND;
/** A search holds the Lease that provisioning needs, so hints get it for a tenth of the time at most. */
const GAP_PER_SEARCH_TIME = 9;

const time = timestampSchema.optional();
export const storedSchedule = new StoredDocument(
  'disruption',
  z.object({ restsUntil: time, DisruptionDue: time, MoveDue: time }),
);

/** Queues a look, unless one is queued already that comes no later. So repeated hints start no second chain. */
export async function book(context: Context, kind: 'DisruptionDue' | 'MoveDue', inMs: number): Promise<void> {
  const now = context.clock.now();
  const isBooked = await storedSchedule.update(context, (stored = {}) => {
    const bookedInMs = Date.parse(stored[kind] ?? '') - now;
    return bookedInMs > 0 && bookedInMs <= inMs ? stored : { ...stored, [kind]: timestamp(now + inMs) };
  });
  if (isBooked) await context.hints.requeue({ kind }, inMs);
}

export async function delayNextSearch(context: Context, beganAt: number): Promise<void> {
  const now = context.clock.now();
  const restsUntil = timestamp(now + Math.max(MIN_SEARCH_GAP_MS, (now - beganAt) * GAP_PER_SEARCH_TIME));
  await storedSchedule.update(context, (stored) => ({ ...stored, restsUntil }));
}

/** When the rest after the last search ends, which is soon after that search did. */
export async function readRestEnd(store: Store): Promise<string | undefined> {
  return (await storedSchedule.read(store))?.restsUntil;
}

/** How long it is until a hint may start a search. */
export async function nextSearchInMs(context: Context): Promise<number> {
  const restsUntil = await readRestEnd(context);
  return restsUntil ? Math.max(0, Date.parse(restsUntil) - context.clock.now()) : 0;
}

/** For whoever advances a claim: tells `disrupt` when a replacement has opened or failed, or a moved node is gone. */
export async function tellDisrupt({ hints }: Context, before: NodeClaim, after: NodeClaim | undefined): Promise<void> {
  if (before.status.move && !after) await hints.publish([{ kind: 'DisruptionDue' }]);
  else if (before.status.replaces && outcomeOf(before) !== outcomeOf(after)) await hints.publish([{ kind: 'MoveDue' }]);
}

function outcomeOf(replacement: NodeClaim | undefined): 'Gone' | 'Failed' | 'Open' | undefined {
  if (!replacement) return 'Gone';
  if (isFailed(replacement)) return 'Failed';
  return replacement.status.phase === 'Open' ? 'Open' : undefined;
}
