import type { SQSRecord } from 'aws-lambda';
import type { Delivery } from '../../controllers/ports/hints.ts';
import type { Log } from '../../controllers/ports/telemetry.ts';
import type { Hint, Interruption } from '../../model/hints.ts';
import { MalformedMessage, parseMessage } from '../aws/messages.ts';
import type { WorkflowEnvironment } from './environment.ts';

const EXCERPT_LENGTH = 500;

export function readHint({ body }: SQSRecord): Hint | undefined {
  const message = parseMessage(body);
  if (message?.kind !== 'Interruption') return message;
  throw new MalformedMessage('An interruption counts only from the interruptions queue');
}

/** Whoever may send to a queue can write any `source`. Only EventBridge may send to the interruptions queue. */
export function readHintOrInterruption(
  record: SQSRecord,
  { INTERRUPTIONS_QUEUE_ARN }: WorkflowEnvironment,
): Hint | Interruption | undefined {
  return record.eventSourceARN === INTERRUPTIONS_QUEUE_ARN ? parseMessage(record.body) : readHint(record);
}

/** A malformed record is logged and left out, which acknowledges it, since a retry would fail too. */
export function readDeliveries<T>(
  records: readonly SQSRecord[],
  read: (record: SQSRecord) => T | undefined,
  log: Log,
): Delivery<T>[] {
  return records.flatMap((record) => {
    const { messageId, body, eventSourceARN: queue, attributes } = record;
    try {
      const message = read(record);
      return message === undefined ? [] : { id: messageId, message, sentAt: Number(attributes.SentTimestamp) };
    } catch (error) {
      if (!(error instanceof MalformedMessage)) throw error;
      const excerpt = String(body).slice(0, EXCERPT_LENGTH);
      log.warn('Set aside malformed message', { messageId, queue, problem: error.message, body: excerpt });
      return [];
    }
  });
}
