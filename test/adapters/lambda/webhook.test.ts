import { once } from 'node:events';
import { request } from 'node:https';
import { json } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { createHandler } from '../../../functions/webhook.ts';
import { WEBHOOK_TIMEOUT_SECONDS } from '../../../lib/adapters/lambda/webhook-timeout.ts';
import { QUEUE_OF } from '../../../lib/model/hints.ts';
import { directConnection } from '../../../sandbox/aws/connection.ts';
import { internalError } from '../../../sandbox/aws/core/errors.ts';
import { loopbackCertificate } from '../../../sandbox/kubernetes/loopback-certificate.ts';
import { serveFunctionUrl } from '../../../sandbox/lambda/function-url.ts';
import { deployment, spiedLog } from './deployment.ts';
import { REVIEW_CASES, reviewOf } from './review-cases.ts';

const REVIEW = reviewOf(REVIEW_CASES[0]!);
const allowed = (uid = 'review-1') => ({
  apiVersion: 'admission.k8s.io/v1',
  kind: 'AdmissionReview',
  response: { uid, allowed: true },
});

function webhook() {
  const log = spiedLog();
  const world = deployment(
    ({ account, clock }) =>
      ({ env, principal }) =>
        createHandler({ env, clock, log, aws: directConnection(account, principal) }),
  );
  const { runner, clock, queue } = world;
  return {
    ...world,
    log,
    answer: async (body: string) => JSON.parse((await clock.finish(runner.post(runner.webhookPath, body))).body),
    async hintsIn(name: string) {
      await clock.run(1000);
      return queue(name)
        .receive(10)
        .map(({ body }) => JSON.parse(body).detail);
    },
  };
}

describe('the webhook', () => {
  it('allows every write, and its hint alone reaches the right queue', async () => {
    const { answer, hintsIn, runner } = webhook();
    for (const write of REVIEW_CASES) {
      expect(await answer(JSON.stringify(reviewOf(write)))).toEqual(allowed());
      if (write.hint) expect(await hintsIn(QUEUE_OF[write.hint.kind])).toEqual([write.hint]);
    }
    expect(runner.deadLetters()).toBe(0);
  });

  it('neither reads nor logs a request without the secret', async () => {
    const { runner, log, hintsIn } = webhook();
    for (const path of ['/', '/wrong', `${runner.webhookPath}/`, runner.webhookPath.slice(0, -1)]) {
      for (const body of [JSON.stringify(REVIEW), '{'])
        expect(await runner.post(path, body)).toEqual({ statusCode: 404, body: '' });
    }
    expect(Object.values(log).flatMap((write) => write.mock.calls)).toEqual([]);
    expect(await hintsIn('provision')).toEqual([]);
  });

  it.each([
    ['{"request": private', '', 'the body is not JSON'],
    ['[]', '', 'must be an object'],
    [
      JSON.stringify(reviewOf(REVIEW_CASES[0]!, { object: { reason: ['private'] } })),
      'review-1',
      'request.object.reason: must be a string',
    ],
  ])('allows a malformed review, and says what is wrong without quoting it: %#', async (body, uid, problem) => {
    const { answer, log } = webhook();
    expect(await answer(body)).toEqual(allowed(uid));
    expect(log.warn.mock.calls).toEqual([['Ignored malformed admission review', { problem }]]);
  });

  it('reads a body in base64', async () => {
    const { runner, clock, hintsIn } = webhook();
    await clock.finish(
      runner.invoke('webhook', {
        rawPath: runner.webhookPath,
        body: btoa(JSON.stringify(REVIEW)),
        isBase64Encoded: true,
      }),
    );
    expect(await hintsIn('provision')).toHaveLength(1);
  });

  it.each([
    ['fails', () => Promise.reject(internalError('events'))],
    ['hangs', () => new Promise<never>(() => undefined)],
  ])('allows the request in time when EventBridge %s', async (_, fault) => {
    const { account, answer, clock, log } = webhook();
    account.intercept(fault);
    const askedAt = clock.now();
    expect(await answer(JSON.stringify(REVIEW))).toEqual(allowed());
    expect(clock.now() - askedAt).toBeLessThan(WEBHOOK_TIMEOUT_SECONDS * 1000);
    expect(log.error).toHaveBeenCalledExactlyOnceWith('Could not publish hint', expect.anything());
  });

  it('refuses to run with a short secret, and does not print it', async () => {
    const handler = createHandler({ env: { EVENT_BUS: 'bus', WEBHOOK_SECRET: 'short' } });
    await expect(handler({ rawPath: '/short' }, {} as never)).rejects.toThrow(
      /is wrong: WEBHOOK_SECRET must be 32 characters or more$/,
    );
  });

  it("answers over TLS, with the API server's query on the URL", async () => {
    const { runner, hintsIn } = webhook();
    const tls = await loopbackCertificate();
    const { url, close } = await serveFunctionUrl(runner, tls);
    try {
      const [response] = await once(
        request(`${url}?timeout=3s`, { method: 'POST', ca: tls.cert }).end(JSON.stringify(REVIEW)),
        'response',
      );
      expect(await json(response)).toEqual(allowed());
      expect(await hintsIn('provision')).toHaveLength(1);
    } finally {
      await close();
    }
  });
});
