import { createHash } from 'node:crypto';
import { KINDS, type Kind } from '../../model/kinds.ts';
import type { Event } from '../../model/objects/core.ts';
import type { KubernetesObject } from '../../model/objects/meta.ts';
import { timestamp } from '../../model/values/duration.ts';
import { messageOf } from '../../model/values/errors.ts';
import type { Context } from '../ports/index.ts';
import { tryEach } from './concurrency.ts';
import { isNearDeadline } from './deadline.ts';
import { ignoreConflict } from './writes.ts';

const LONGEST_MESSAGE = 4096;

/** Something to tell whoever runs `kubectl describe`. */
export interface EventInput {
  kind: Kind;
  object: KubernetesObject;
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
  /** What makes it news. By default the whole message does. */
  dedupeKey?: string;
}

/** An Event is named for its content, so the API server itself refuses a repeat until the first has expired. */
export function eventNameOf({ object: { metadata }, reason, message, dedupeKey = message }: EventInput): string {
  const digest = createHash('sha256').update(`${metadata.uid}\n${reason}\n${dedupeKey}`).digest('hex');
  return `${metadata.name.slice(0, 200).replace(/[.-]+$/, '')}.${digest.slice(0, 16)}`;
}

/** Records Events and returns the notices that were news. Events are a courtesy, so this never throws. */
export async function recordEvents<T extends EventInput>(context: Context, events: readonly T[]): Promise<T[]> {
  const news: T[] = [];
  const [failure] = await tryEach(events, async (notice) => {
    if (isNearDeadline(context)) return;
    if (await ignoreConflict(context.cluster.create('Event', eventOf(notice, context.clock.now())))) news.push(notice);
  });
  if (failure) context.log.warn('Could not record an Event', { cause: messageOf(failure.error) });
  return news;
}

function eventOf(notice: EventInput, now: number): Event {
  const { kind, type, reason, message } = notice;
  const { name, namespace, uid } = notice.object.metadata;
  return {
    metadata: { name: eventNameOf(notice), namespace: namespace ?? 'default' },
    involvedObject: { apiVersion: KINDS[kind].apiVersion, kind, name, namespace, uid },
    type,
    reason,
    message: message.slice(0, LONGEST_MESSAGE),
    source: { component: 'dovetail' },
    count: 1,
    firstTimestamp: timestamp(now),
    lastTimestamp: timestamp(now),
  };
}
