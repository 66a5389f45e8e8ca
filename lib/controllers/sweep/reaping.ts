import { timestamp } from '../../model/values/duration.ts';
import type { Instance, Mark } from '../ports/cloud.ts';
import type { Context } from '../ports/index.ts';
import { ageMs } from '../shared/age.ts';

export interface ReapRule {
  /** The tag that holds when the instance was first found unwanted. */
  mark: Mark;
  confirmAfterMs: number;
  reason: string;
}

export function isAlive({ state }: Instance): boolean {
  return state !== 'shutting-down' && state !== 'terminated';
}

/** Marks an instance the first time that it is seen to be unwanted, and terminates it if it still is much later. */
export async function reap(
  context: Context,
  instance: Instance,
  { mark, confirmAfterMs, reason }: ReapRule,
): Promise<void> {
  const { cloud, clock, log, metrics } = context;
  const { id } = instance;
  const markedAt = instance.tags[mark];
  if (!markedAt || Number.isNaN(Date.parse(markedAt))) {
    await cloud.mark(id, mark, timestamp(clock.now()));
    log.info('Marked an instance for removal', { id, reason });
  } else if (ageMs(markedAt, clock.now()) >= confirmAfterMs && (await cloud.terminate(id)) === 'Terminating') {
    log.info('Terminated instance', { id, reason });
    metrics.record('Terminations', 1, reason);
  }
}

/** Removes the mark of an instance that is wanted after all, so that a later suspicion starts its wait anew. */
export async function unmark({ cloud }: Context, instance: Instance, { mark }: ReapRule): Promise<void> {
  if (instance.tags[mark] !== undefined) await cloud.mark(instance.id, mark, undefined);
}
