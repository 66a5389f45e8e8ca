/* The webhook bundles this file, so it must import no other SDK client and no schema. */

import { type EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import type { Hints } from '../../controllers/ports/hints.ts';
import type { Hint } from '../../model/hints.ts';
import { chunks } from '../../model/values/collections.ts';
import { AwsFailure, isThrottle } from './api/failure.ts';
import { type RetryPolicy, withRetries } from './api/retry.ts';

const ENTRIES_PER_CALL = 10;

export interface PublisherOptions extends Pick<RetryPolicy, 'clock' | 'random' | 'attempts'> {
  events: EventBridgeClient;
  busName: string;
  /** The events' `source`, which the bus's rules match. */
  source: string;
}

export function createPublisher({ events, busName, source, ...policy }: PublisherOptions): Hints['publish'] {
  function putBatch(batch: readonly Hint[]): Promise<void> {
    let unsent = batch;
    const put = async (): Promise<void> => {
      const Entries = unsent.map((hint) => ({
        EventBusName: busName,
        Source: source,
        DetailType: hint.kind,
        Detail: JSON.stringify(hint),
      }));
      // A 200 can carry failures. Results are in the order of the entries.
      const { Entries: results = [] } = await events.send(new PutEventsCommand({ Entries }));
      unsent = unsent.filter((_, index) => !results[index]?.EventId);
      if (unsent.length === 0) return;
      const { ErrorCode = 'InternalFailure', ErrorMessage = 'no result' } = results.find((r) => r.ErrorCode) ?? {};
      const message = `events:PutEvents failed for ${unsent.length} of ${batch.length}: ${ErrorCode}: ${ErrorMessage}`;
      throw new AwsFailure(entryFailureKind(ErrorCode), ErrorCode, message);
    };
    return withRetries('events:PutEvents', put, policy);
  }

  return async (hints) => {
    const results = await Promise.allSettled(chunks(hints, ENTRIES_PER_CALL).map(putBatch));
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  };
}

function entryFailureKind(code: string): AwsFailure['kind'] {
  if (isThrottle(code)) return 'Throttled';
  return code.startsWith('Internal') ? 'Unavailable' : 'Misconfigured';
}
