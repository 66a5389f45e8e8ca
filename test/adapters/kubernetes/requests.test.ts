import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { pod } from '../../support/builders.ts';
import { failure, hangUp, json, type Reply, scriptedServer, silence } from './fake-server.ts';

const ok = json({ ok: true });
const cutShort: Reply = (reply) => reply.writeHead(200, { 'content-length': 99 }).write('{"ok', () => reply.destroy());

describe('a request', () => {
  it.each([
    ['GET', 'a 503', failure(503)],
    ['GET', 'a lost connection', hangUp],
    ['GET', 'a reply that is cut short', cutShort],
    ['POST', 'a 429', failure(429)],
    ['POST', 'a 401', failure(401)],
  ] as const)('%s is repeated after %s', async (method, _, first) => {
    const { api } = await scriptedServer([first, ok]);
    expect(await api.request({ method, path: '/' })).toEqual({ ok: true });
  });

  it.each([
    ['POST', 'a 503', failure(503), 'Unavailable'],
    ['PATCH', 'a lost connection', hangUp, 'Unavailable'],
    ['GET', 'a 403', failure(403), 'Forbidden'],
    ['GET', "a proxy's 404", (reply) => reply.writeHead(404).end('<html>'), 'Unavailable'],
  ] as const)('%s is not repeated after %s', async (method, _, first, kind) => {
    const { api, requests } = await scriptedServer([first, ok]);
    await expect(api.request({ method, path: '/' })).rejects.toMatchObject({ kind });
    expect(requests).toHaveLength(1);
  });

  it('waits as long as it is asked to, within reason, and gives up in the end', async () => {
    const busy = (seconds: number) => failure(429, {}, { 'retry-after': seconds });
    const { api, sleeps } = await scriptedServer([busy(1), busy(600), failure(429), failure(429), ok]);
    await expect(api.request({ path: '/' })).rejects.toMatchObject({ kind: 'Unavailable' });
    expect(sleeps).toEqual([1000, 5000, 800]);
  });

  it('gives up on a silent server', async () => {
    const { api } = await scriptedServer([silence]);
    await expect(api.request({ method: 'POST', path: '/', timeoutMs: 20 })).rejects.toThrow('no answer within 0.02 s');
  });

  it('names a server that it cannot reach', async () => {
    const { cluster, url, close } = await scriptedServer([]);
    close();
    await expect(cluster.list('Pod')).rejects.toMatchObject({
      kind: 'Unavailable',
      message: expect.stringContaining(`Cannot reach the Kubernetes API server at ${url.origin}`),
    });
  });

  it('reads a compressed reply', async () => {
    const { api } = await scriptedServer([
      (it) => it.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync('[1]')),
    ]);
    expect(await api.request({ path: '/' })).toEqual([1]);
  });

  it.each(['', '..', 'a/status'])('is not sent for the name %j', async (name) => {
    const { cluster, requests } = await scriptedServer([ok]);
    await expect(cluster.delete('Node', { name })).rejects.toMatchObject({ kind: 'Invalid' });
    expect(requests).toEqual([]);
  });
});

describe('an eviction', () => {
  it("is repeated after the server's overload, but not after a budget's refusal", async () => {
    const refusal = failure(429, { message: "It would violate the pod's disruption budget." }, { 'retry-after': 10 });
    const { cluster, requests } = await scriptedServer([failure(429, { message: 'Too many requests' }), refusal, ok]);
    expect(await cluster.evict(pod())).toMatchObject({ outcome: 'Refused' });
    expect(requests).toHaveLength(2);
  });

  it('gives a refusal as whole sentences, since several are strung together', async () => {
    const causes = [{ reason: 'DisruptionBudget', message: 'The disruption budget db needs 2 healthy pods' }];
    const refusal = failure(429, { message: "It would violate the pod's disruption budget.", details: { causes } });
    const { cluster } = await scriptedServer([refusal]);
    expect(await cluster.evict(pod())).toMatchObject({
      message: "It would violate the pod's disruption budget. The disruption budget db needs 2 healthy pods.",
    });
  });

  it.each([
    [409, 'the object has been modified'],
    [500, 'etcdserver: request timed out'],
  ])('that fails with %i is neither done nor refused', async (code, message) => {
    const { cluster } = await scriptedServer([failure(code, { message })]);
    await expect(cluster.evict(pod())).rejects.toThrow(message);
  });
});
