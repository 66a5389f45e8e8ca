import type { IncomingMessage } from 'node:http';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import type { Clock } from '../../controllers/ports/clock.ts';
import { ClusterError } from '../../controllers/ports/cluster.ts';
import { backoffMs } from '../../controllers/shared/backoff.ts';
import { messageOf } from '../../model/values/errors.ts';
import { systemClock } from '../telemetry/system-clock.ts';
import { type Connection, type RequestTarget, requestTo } from './connection.ts';
import { ApiError, hasCode, isBudgetRefusal, statusOf } from './failures.ts';
import { type Decoder, isProtobuf, unwrap } from './protobuf/decoders.ts';

const ATTEMPTS = 4;
const FIRST_BACKOFF_MS = 200;
const MAX_BACKOFF_MS = 5000;
const CONNECT_TIMEOUT_MS = 4000;
const IDLE_TIMEOUT_MS = 20_000;

export interface ApiRequest {
  method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  /** Sent as JSON. */
  body?: unknown;
  contentType?: string;
  /** Asks for the reply as protobuf, and reads it. A server that has none answers in JSON. */
  protobuf?: Decoder<unknown>;
  /** How long the connection may be idle. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** The network failed. Unless `wasSent`, the server cannot have acted. */
class NetworkError extends ClusterError {
  readonly wasSent: boolean;

  constructor(message: string, cause: unknown, wasSent: boolean) {
    super('Unavailable', `${message}: ${messageOf(cause) || 'the connection failed'}`, { cause });
    this.wasSent = wasSent;
  }
}

/** A client for the Kubernetes API. It retries a request only when that cannot apply a write twice. */
export class ApiClient {
  readonly clock: Clock;
  readonly #connection: Connection;

  constructor(connection: Connection, { clock = systemClock }: { clock?: Clock } = {}) {
    this.#connection = connection;
    this.clock = clock;
  }

  /** The parsed reply. Every failure is a `ClusterError`, and an HTTP error status is an `ApiError`. */
  request(request: ApiRequest): Promise<unknown> {
    return this.#exchange(request, async (body) => {
      const bytes = await bytesOf(body);
      return request.protobuf && isProtobuf(bytes) ? unwrap(bytes, request.protobuf) : JSON.parse(bytes.toString());
    });
  }

  /** The body of a successful reply, unread. */
  stream(request: ApiRequest): Promise<Readable> {
    return this.#exchange(request, async (body) => body);
  }

  async #exchange<T>(request: ApiRequest, read: (body: Readable) => Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      const target = await this.#target();
      try {
        return await exchangeOnce(target, request, read);
      } catch (error) {
        if (request.signal?.aborted) throw error;
        if (error instanceof NetworkError || hasCode(error, 401)) this.#connection.invalidate();
        if (attempt === ATTEMPTS || !isRetryable(request, error, attempt)) throw error;
        await this.clock.sleep(retryDelayMs(error, attempt), request.signal);
      }
    }
  }

  async #target(): Promise<RequestTarget> {
    try {
      return await this.#connection.target();
    } catch (cause) {
      const message = `Cannot get the address or credentials of the Kubernetes API server: ${messageOf(cause)}`;
      throw new ClusterError('Unavailable', message, { cause });
    }
  }
}

async function exchangeOnce<T>(
  target: RequestTarget,
  request: ApiRequest,
  read: (body: Readable) => Promise<T>,
): Promise<T> {
  const action = `${request.method ?? 'GET'} ${target.server.origin}${request.path}`;
  const reply = await send(target, request);
  const incomplete = (cause: unknown): never => {
    throw new NetworkError(`The reply to ${action} is incomplete or not JSON`, cause, true);
  };
  const code = reply.statusCode ?? 0;
  if (code < 300) return read(decoded(reply)).catch(incomplete);
  const status = statusOf(code, await bytesOf(decoded(reply)).catch(incomplete));
  throw new ApiError(action, status, Number(reply.headers['retry-after']) * 1000 || undefined);
}

function retryDelayMs(error: unknown, attempt: number): number {
  const askedMs = error instanceof ApiError ? error.retryAfterMs : undefined;
  return Math.min(askedMs ?? backoffMs(attempt - 1, FIRST_BACKOFF_MS), MAX_BACKOFF_MS);
}

function isRetryable({ method = 'GET' }: ApiRequest, error: unknown, attempt: number): boolean {
  if (error instanceof NetworkError) return method === 'GET' || !error.wasSent;
  if (hasCode(error, 401)) return attempt === 1;
  if (hasCode(error, 429)) return !isBudgetRefusal(error);
  return method === 'GET' && error instanceof ApiError && error.status.code >= 500;
}

function send(target: RequestTarget, request: ApiRequest): Promise<IncomingMessage> {
  const { method = 'GET', body, contentType = 'application/json', timeoutMs = IDLE_TIMEOUT_MS, signal } = request;
  const payload = body === undefined ? undefined : Buffer.from(JSON.stringify(body));
  const headers = {
    accept: request.protobuf ? 'application/vnd.kubernetes.protobuf, application/json' : 'application/json',
    'user-agent': 'dovetail',
    ...(payload && { 'content-type': contentType, 'content-length': payload.length }),
  };
  return new Promise((resolve, reject) => {
    const outgoing = requestTo(target, { method, path: pathWithQuery(request), headers, signal });
    let reply: IncomingMessage | undefined;
    let isConnected = false;
    const giveUp = (afterMs: number): void => {
      (reply ?? outgoing).destroy(new Error(`no answer within ${afterMs / 1000} s`));
    };
    let connectTimer: NodeJS.Timeout | undefined;
    const onConnect = (): void => {
      isConnected = true;
      clearTimeout(connectTimer);
      outgoing.setTimeout(timeoutMs, () => giveUp(timeoutMs));
    };
    outgoing.once('socket', (socket) => {
      if (!socket.connecting) return onConnect();
      connectTimer = setTimeout(giveUp, CONNECT_TIMEOUT_MS, CONNECT_TIMEOUT_MS);
      socket.once('encrypted' in socket ? 'secureConnect' : 'connect', onConnect);
    });
    outgoing.once('response', (incoming) => {
      reply = incoming;
      resolve(incoming);
    });
    outgoing.on('error', (cause) => {
      clearTimeout(connectTimer);
      reject(new NetworkError(`Cannot reach the Kubernetes API server at ${target.server.origin}`, cause, isConnected));
    });
    outgoing.end(payload);
  });
}

function pathWithQuery({ path, query = {} }: ApiRequest): string {
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) if (value !== undefined) parameters.set(name, String(value));
  return parameters.size > 0 ? `${path}?${parameters}` : path;
}

function decoded(reply: IncomingMessage): Readable {
  // `pipeline` passes an error on to its last stream, so the reader sees it and the callback need not.
  return reply.headers['content-encoding'] === 'gzip' ? pipeline(reply, createGunzip(), () => {}) : reply;
}

async function bytesOf(body: Readable): Promise<Buffer> {
  return Buffer.concat(await body.toArray());
}
