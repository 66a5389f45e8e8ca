import type { PutEventsResultEntry } from '@aws-sdk/client-eventbridge';
import { z } from 'zod';
import { sumBy } from '../../../lib/model/values/collections.ts';
import { parseJson } from '../../../lib/model/values/json.ts';
import { type Actions, action } from '../core/action.ts';
import type { AccountContext } from '../core/context.ts';
import { invalid } from '../core/errors.ts';
import type { EventBridge } from './event-bridge.ts';
import { isRecord } from './pattern.ts';

const MAX_REQUEST_BYTES = 1024 * 1024;

const entrySchema = z.strictObject({
  EventBusName: z.string().min(1).optional(),
  Source: z.string().max(256).default(''),
  DetailType: z.string().max(128).default(''),
  Detail: z.string().default(''),
});
type PutEventsEntry = z.output<typeof entrySchema>;

export function eventActions(context: AccountContext, eventBridge: EventBridge): Actions {
  const put = ({ EventBusName, Source, DetailType, Detail }: PutEventsEntry): PutEventsResultEntry => {
    if (!Source || !DetailType || !Detail)
      return failure('InvalidArgument', 'Source, DetailType and Detail are required.');
    if (Source.startsWith('aws.')) return failure('NotAuthorizedForSourceException', 'Not authorized for the source.');
    const detail = parseJson(Detail);
    if (!isRecord(detail)) return failure('MalformedDetail', 'Detail is malformed.');
    if (context.random() < context.conditions.putEventsFailureRate) return failure('InternalFailure', 'Try again.');
    const event = { source: Source, 'detail-type': DetailType, resources: [], detail };
    return { EventId: eventBridge.publish(event, EventBusName) };
  };

  return {
    PutEvents: action(z.strictObject({ Entries: z.array(entrySchema).min(1).max(10) }), ({ Entries }, caller) => {
      caller.authorize(
        Entries.map(({ EventBusName, Source, DetailType }) => ({
          resource: eventBridge.busArn(EventBusName),
          requestContext: { 'events:source': Source, 'events:detail-type': DetailType },
        })),
      );
      if (sumBy(Entries, sizeInBytes) >= MAX_REQUEST_BYTES) {
        throw invalid('events', 'Total size of the entries in the request is over the limit.');
      }
      const results = Entries.map(put);
      return { Entries: results, FailedEntryCount: results.filter(({ ErrorCode }) => ErrorCode).length };
    }),
  };
}

function failure(ErrorCode: string, ErrorMessage: string): PutEventsResultEntry {
  return { ErrorCode, ErrorMessage };
}

function sizeInBytes({ Source, DetailType, Detail }: PutEventsEntry): number {
  return sumBy([Source, DetailType, Detail], (text) => Buffer.byteLength(text));
}
