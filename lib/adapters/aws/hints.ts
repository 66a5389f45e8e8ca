import { SendMessageCommand } from '@aws-sdk/client-sqs';
import type { Hints } from '../../controllers/ports/hints.ts';
import { type HintQueue, QUEUE_OF } from '../../model/hints.ts';
import type { AwsClients } from './api/clients.ts';
import { withRetries } from './api/retry.ts';
import { createPublisher, type PublisherOptions } from './event-bus.ts';

const MAX_DELAY_SECONDS = 900;

interface HintsOptions extends Omit<PublisherOptions, 'events'> {
  clients: Pick<AwsClients, 'events' | 'sqs'>;
  queueUrls: Readonly<Record<HintQueue, string>>;
}

export function createHints({ clients, queueUrls, ...options }: HintsOptions): Hints {
  return {
    publish: (hints) => createPublisher({ ...options, events: clients.events })(hints),

    async requeue(hint, delayMs) {
      const message = {
        QueueUrl: queueUrls[QUEUE_OF[hint.kind]],
        // Wrapped like an EventBridge event, so that all messages in a queue have one format.
        MessageBody: JSON.stringify({ source: options.source, 'detail-type': hint.kind, detail: hint }),
        DelaySeconds: Math.min(Math.max(0, Math.ceil(delayMs / 1000)), MAX_DELAY_SECONDS),
      };
      await withRetries('sqs:SendMessage', () => clients.sqs.send(new SendMessageCommand(message)), options);
    },
  };
}
