import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf } from '../../../lib/model/values/errors.ts';
import type { Account } from '../account.ts';
import { AwsError, ConnectionLost, isServiceName } from '../core/errors.ts';
import { PROTOCOLS } from './protocols.ts';

const MAX_BODY_BYTES = 8 * 1024 * 1024;

export interface AccountServer {
  url: string;
  close(): Promise<void>;
}

/** Serves all of an account's services on one loopback port. A request's credential scope says who calls which. */
export async function serveAccount(account: Account): Promise<AccountServer> {
  // With no keep-alive timeout, the server never closes a connection just as a client reuses it.
  const server = createServer(
    { keepAliveTimeout: 0 },
    (request, response) => void handleRequest(account, request, response),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}

async function handleRequest(account: Account, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const [, accessKeyId = '', service = ''] =
    /Credential=(\w+)\/\d+\/[\w-]+\/([\w-]+)\//.exec(request.headers.authorization ?? '') ?? [];
  const protocol = PROTOCOLS[isServiceName(service) ? service : 'events'];
  // The SDK corrects its clock by a Date header, which would be at odds with a virtual one.
  response.sendDate = false;
  response.setHeader('content-type', protocol.contentType);
  try {
    const body = await readBody(request);
    if (!isServiceName(service)) {
      throw new AwsError('MissingAuthenticationToken', 'The request is not signed for a service of this account.', 403);
    }
    const principal = account.principals.withAccessKey(accessKeyId);
    const { action, input } = protocol.readCall(request, body);
    response.end(protocol.writeOutput(action, await account.call(principal, service, action, input)));
  } catch (thrown) {
    if (thrown instanceof ConnectionLost) {
      response.destroy();
      return;
    }
    const error = thrown instanceof AwsError ? thrown : new AwsError('SandboxFailure', messageOf(thrown), 500);
    response.writeHead(error.status).end(protocol.writeError(error));
  }
}

async function readBody(request: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request) {
    bytes += chunk.length;
    if (bytes <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  if (bytes > MAX_BODY_BYTES)
    throw new AwsError('RequestEntityTooLarge', `A request is at most ${MAX_BODY_BYTES} bytes.`, 413);
  return Buffer.concat(chunks).toString();
}
