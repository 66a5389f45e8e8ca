import { z } from 'zod';
import { ClusterError } from '../../controllers/ports/cluster.ts';
import { isProtobuf, unwrap } from './protobuf/decoders.ts';
import { status as protobufStatus } from './protobuf/meta.ts';

const MAX_MESSAGE_LENGTH = 200;

/** A Kubernetes `Status`, as in the body of an error reply or in a watch's ERROR event. */
export const statusSchema = z.object({
  code: z.int(),
  reason: z.string().optional(),
  message: z.string().default(''),
  details: z
    .object({
      name: z.string().optional(),
      causes: z
        .array(
          z.object({ reason: z.string().optional(), message: z.string().optional(), field: z.string().optional() }),
        )
        .optional(),
    })
    .optional(),
});
type ApiStatus = z.infer<typeof statusSchema>;

/** An error status from the API server, or from a proxy in front of it. */
export class ApiError extends ClusterError {
  readonly status: ApiStatus;
  readonly retryAfterMs: number | undefined;

  /** `request` describes the request for the message, such as its method and URL. */
  constructor(request: string, status: ApiStatus, retryAfterMs?: number) {
    super(kindOf(status), `${request} failed with ${status.code}: ${explain(status)}`);
    this.status = status;
    this.isKindUnknown = status.code === 404 && this.kind !== 'NotFound';
    this.retryAfterMs = retryAfterMs;
  }
}

export function statusOf(code: number, body: Buffer): ApiStatus {
  try {
    const status: unknown = isProtobuf(body) ? unwrap(body, protobufStatus) : JSON.parse(body.toString());
    return { ...statusSchema.parse(status), code };
  } catch {
    return { code, message: body.toString().trim().slice(0, MAX_MESSAGE_LENGTH) };
  }
}

export function hasCode(error: unknown, code: number): error is ApiError {
  return error instanceof ApiError && error.status.code === code;
}

/** Whether the kind itself is unknown to the API server, as Dovetail's are before its CRDs are installed. */
export function isNotServed(error: unknown): boolean {
  return error instanceof ClusterError && error.isKindUnknown;
}

export function isNotFound(error: unknown): boolean {
  return error instanceof ClusterError && error.kind === 'NotFound';
}

/** An eviction gets 429 from an exhausted PDB and 500 from overlapping PDBs. Overload has the same codes. */
export function isBudgetRefusal(error: unknown): error is ApiError {
  return (hasCode(error, 429) || hasCode(error, 500)) && /disruption ?budget/i.test(error.status.message);
}

function kindOf({ code, reason, details }: ApiStatus): ClusterError['kind'] {
  // A 404 that names no object comes from a missing CRD or from a proxy, and is no evidence that anything is gone.
  if (code === 404) return details?.name ? 'NotFound' : 'Unavailable';
  if (code === 409) return reason === 'AlreadyExists' ? 'AlreadyExists' : 'Conflict';
  if (code === 401 || code === 403) return 'Forbidden';
  // A patch's UID is not checked as a precondition, but as an attempt to change a field that cannot change.
  if (code === 422 && details?.causes?.some(({ field }) => field === 'metadata.uid')) return 'Conflict';
  return [400, 405, 413, 415, 422].includes(code) ? 'Invalid' : 'Unavailable';
}

function explain({ code, message, details }: ApiStatus): string {
  if (code === 401) return 'the API server does not accept these credentials';
  if (code === 404 && !details?.name)
    return 'the API server does not serve this kind of resource. Is its CRD installed?';
  return message;
}

/** For `catch`: an expected error becomes undefined, and any other is thrown again. */
export function ignoring(isExpected: (error: unknown) => boolean): (error: unknown) => undefined {
  return (error) => {
    if (!isExpected(error)) throw error;
  };
}
