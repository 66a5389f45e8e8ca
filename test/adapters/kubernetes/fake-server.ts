import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';
import { ApiClient } from '../../../lib/adapters/kubernetes/api-client.ts';
import { KubernetesCluster } from '../../../lib/adapters/kubernetes/cluster.ts';

export type Reply = (reply: ServerResponse) => void;

export const json =
  (body: unknown, code = 200, headers = {}): Reply =>
  (reply) =>
    reply.writeHead(code, headers).end(JSON.stringify(body));

export const failure = (code: number, status = {}, headers = {}) => json({ code, ...status }, code, headers);
export const hangUp: Reply = (reply) => reply.destroy();
export const silence: Reply = () => {};

/** A server that gives these replies in turn and is then silent, and a client of it that never really sleeps. */
export async function scriptedServer(replies: Reply[], options = {}) {
  const requests: Record<string, string>[] = [];
  const server = createServer((request: IncomingMessage, reply) => {
    const url = new URL(request.url!, 'http://127.0.0.1');
    const answer = replies[requests.length] ?? silence;
    requests.push({ method: request.method!, path: url.pathname, ...Object.fromEntries(url.searchParams) });
    request.resume().once('end', () => answer(reply));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);

  const url = new URL(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  const sleeps: number[] = [];
  const clock = { now: () => 0, sleep: async (ms: number) => void sleeps.push(ms) };
  const connection = { target: async () => ({ server: url, options: { agent: false }, headers: {} }), invalidate() {} };
  const api = new ApiClient(connection, { clock });
  return { api, cluster: new KubernetesCluster(api, options), url, requests, sleeps, close };
}
