import http, { type ClientRequest, type OutgoingHttpHeaders } from 'node:http';
import https, { type RequestOptions } from 'node:https';

/** Where a request goes, with the TLS options and credentials that it needs. */
export interface RequestTarget {
  server: URL;
  options: Omit<RequestOptions, 'headers'>;
  headers: OutgoingHttpHeaders;
}

export interface Connection {
  target(): Promise<RequestTarget>;
  /** Drops the cached address and credentials, after a request with them has failed. */
  invalidate(): void;
}

/**
 * Idle sockets are closed before a load balancer or a NAT gateway would silently forget them. In a burst, waiting for a
 * socket is quicker than a TLS handshake for each request.
 */
const KEEP_ALIVE = { keepAlive: true, timeout: 30_000, maxSockets: 24 };

export function keepAliveAgent(server: URL): http.Agent {
  return server.protocol === 'http:' ? new http.Agent(KEEP_ALIVE) : new https.Agent(KEEP_ALIVE);
}

export function isLoopback({ hostname }: URL): boolean {
  return hostname === 'localhost' || hostname === '[::1]' || /^127(\.\d+){3}$/.test(hostname);
}

/** Starts a request. `path` is relative to the server's own path, which proxies such as Rancher's have. */
export function requestTo(
  { server, options, headers }: RequestTarget,
  request: { method: string; path: string; headers: OutgoingHttpHeaders; signal?: AbortSignal },
): ClientRequest {
  return (server.protocol === 'http:' ? http : https).request(server, {
    ...options,
    ...request,
    path: server.pathname.replace(/\/$/, '') + request.path,
    headers: { ...headers, ...request.headers },
  });
}
