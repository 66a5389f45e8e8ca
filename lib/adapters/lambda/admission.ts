import { createHash, timingSafeEqual } from 'node:crypto';
import type { Clock } from '../../controllers/ports/clock.ts';
import type { Hints } from '../../controllers/ports/hints.ts';
import type { Log } from '../../controllers/ports/telemetry.ts';
import { describeIssues, messageOf } from '../../model/values/errors.ts';
import { parseJson } from '../../model/values/json.ts';
import { reviewIdSchema, reviewSchema } from './review.ts';
import { hintFor } from './review-hints.ts';
import { WEBHOOK_TIMEOUT_SECONDS } from './webhook-timeout.ts';

/** Half of the webhook's time-out. The other half is left for the network and a cold start. */
export const PUBLISH_WITHIN_MS = WEBHOOK_TIMEOUT_SECONDS * 500;

/** The fields that are read from a Function URL's event. */
export interface UrlRequest {
  rawPath?: string;
  body?: string;
  isBase64Encoded?: boolean;
}

export interface UrlResponse {
  statusCode: number;
  headers?: Record<string, string>;
  body?: string;
}

export interface AdmissionPorts {
  publish: Hints['publish'];
  clock: Clock;
  log: Log;
}

/** Digests are compared, so that the time taken tells nothing of the secret, not even its length. */
export function hasSecretPath({ rawPath }: UrlRequest, secret: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return rawPath !== undefined && timingSafeEqual(digest(rawPath), digest(`/${secret}`));
}

/** Always allows the request. If a hint is lost here, the sweep finds the work later. */
export async function admit(ports: AdmissionPorts, request: UrlRequest): Promise<UrlResponse> {
  const body = jsonBodyOf(request);
  const review = reviewSchema.safeParse(body);
  if (review.success) {
    const hint = hintFor(review.data.request);
    if (hint) {
      await withTimeout(ports.clock, ports.publish([hint])).then(
        () => ports.log.debug('Published hint', { hint }),
        (error: unknown) => ports.log.error('Could not publish hint', { hint, problem: messageOf(error) }),
      );
    }
  } else {
    const problem = body === undefined ? 'the body is not JSON' : describeIssues(review.error);
    ports.log.warn('Ignored malformed admission review', { problem });
  }
  // The response must have a UID, even if the request had none to echo.
  const response = { uid: reviewIdSchema.safeParse(body).data?.request.uid ?? '', allowed: true };
  return {
    statusCode: 200,
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response }),
  };
}

function jsonBodyOf({ body, isBase64Encoded }: UrlRequest): unknown {
  return body ? parseJson(isBase64Encoded ? Buffer.from(body, 'base64').toString() : body) : undefined;
}

async function withTimeout(clock: Clock, work: Promise<void>): Promise<void> {
  const finished = new AbortController();
  const timeUp = clock.sleep(PUBLISH_WITHIN_MS, finished.signal).then(() => {
    throw new Error(`EventBridge did not answer within ${PUBLISH_WITHIN_MS} ms`);
  });
  await Promise.race([work, timeUp]).finally(() => finished.abort());
}
