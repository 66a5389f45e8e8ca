import { once } from 'node:events';
import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { type Connection, requestTo } from '../../lib/adapters/kubernetes/connection.ts';
import { messageOf } from '../../lib/model/values/errors.ts';
import { loopbackCertificate } from './loopback-certificate.ts';

/** Only these pass, so that a caller can neither use the upstream's credentials nor choose whom to impersonate. */
const REQUEST_HEADERS = ['accept', 'accept-encoding', 'content-type', 'content-length', 'user-agent'];
const REPLY_HEADERS = ['content-type', 'content-length', 'content-encoding', 'retry-after', 'warning'];

/** Who a caller is to Kubernetes, according to the cluster's access entries. */
export interface KubernetesIdentity {
  user: string;
  groups: readonly string[];
}

export interface EksEndpointOptions {
  /** Its user must be allowed to impersonate. */
  upstream: Connection;
  /** Undefined for a token that EKS would refuse. */
  authenticate(token: string): KubernetesIdentity | undefined | Promise<KubernetesIdentity | undefined>;
}

export interface EksEndpoint {
  endpoint: string;
  /** PEM in base64, as DescribeCluster gives it. */
  certificateAuthority: string;
  close(): Promise<void>;
}

/** Stands in for a cluster's EKS endpoint on loopback, so that each function meets the RBAC that ships for it. */
export async function startEksEndpoint(options: EksEndpointOptions): Promise<EksEndpoint> {
  const certificate = await loopbackCertificate();
  const server = createServer({ ...certificate, keepAliveTimeout: 90_000 }, (request, reply) => {
    forward(options, request, reply).catch((error: unknown) => {
      if (reply.headersSent) reply.destroy();
      else refuse(reply, 503, 'ServiceUnavailable', `Cannot reach the API server behind EKS: ${messageOf(error)}`);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    endpoint: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
    certificateAuthority: Buffer.from(certificate.cert).toString('base64'),
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

async function forward(options: EksEndpointOptions, request: IncomingMessage, reply: ServerResponse): Promise<void> {
  // A caller that hangs up on a watch must end the upstream's too.
  const hangUp = new AbortController();
  reply.once('close', () => reply.writableFinished || hangUp.abort());

  const token = /^Bearer (.+)$/.exec(request.headers.authorization ?? '')?.[1];
  const identity = token && (await options.authenticate(token));
  if (!identity) return refuse(reply, 401, 'Unauthorized', 'Unauthorized');

  const outgoing = requestTo(await options.upstream.target(), {
    method: request.method ?? 'GET',
    path: request.url ?? '/',
    headers: {
      ...pick(request.headers, REQUEST_HEADERS),
      'impersonate-user': identity.user,
      'impersonate-group': [...identity.groups, 'system:authenticated'],
    },
    signal: hangUp.signal,
  });
  const answer = await new Promise<IncomingMessage>((resolve, reject) => {
    request.pipe(outgoing.on('response', resolve).on('error', reject));
  });
  reply.writeHead(answer.statusCode ?? 502, pick(answer.headers, REPLY_HEADERS)).flushHeaders();
  await pipeline(answer, reply);
}

function pick(headers: IncomingHttpHeaders, names: string[]): OutgoingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => names.includes(name)));
}

function refuse(reply: ServerResponse, code: number, reason: string, message: string): void {
  reply.writeHead(code, { 'content-type': 'application/json' });
  reply.end(JSON.stringify({ apiVersion: 'v1', kind: 'Status', status: 'Failure', code, reason, message }));
}
