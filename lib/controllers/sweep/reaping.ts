import { timestamp } from '../../model/values/duration.ts';
import { ageMs } from '../nodeclaim/next-step.ts';
import type { Instance, Mark } from '../ports/cloud.ts';
import type { Context } from '../ports/index.ts';

export interface ReapRule {
  /** The tag that holds the time of the first sighting. */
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
  const markedAt = instance.tags[mark] ?? '';
  if (Number.isNaN(Date.parse(markedAt))) {
    await cloud.mark(id, mark, timestamp(clock.now()));
    log.info('Marked an instance for removal', { id, reason });
  } else if (ageMs(markedAt, clock.now()) >= confirmAfterMs && (await cloud.terminate(id)) === 'Terminating') {
    log.info('Terminated instance', { id, reason });
    metrics.record('Terminations', 1, reason);
  }
}

/** Takes a mark back, so that two sightings with a sound one between them never add up. */
export async function unmark({ cloud }: Context, instance: Instance, { mark }: ReapRule): Promise<void> {
  if (instance.tags[mark] !== undefined) await cloud.mark(instance.id, mark, undefined);
}
