import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { LambdaRunner } from './runner.ts';

export interface FunctionUrl {
  /** With the webhook's secret path. */
  url: string;
  close(): Promise<void>;
}

/** Serves the Function URL over TLS on loopback, for a real API server to call. */
export async function serveFunctionUrl(runner: LambdaRunner, tls: { key: string; cert: string }): Promise<FunctionUrl> {
  const path = runner.webhookPath;
  const server = createServer(tls, (request, response) => {
    text(request)
      .then((body) => runner.post(request.url ?? '/', body))
      .then(({ statusCode, headers, body }) => response.writeHead(statusCode, headers).end(body))
      // The caller hung up before it had sent its request.
      .catch(() => response.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `https://127.0.0.1:${(server.address() as AddressInfo).port}${path}`,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
