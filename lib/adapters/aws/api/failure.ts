import { CloudError } from '../../../controllers/ports/cloud.ts';
import { messageOf } from '../../../model/values/errors.ts';

const THROTTLED = /^(RequestLimitExceeded|(EC2|Request)?Throttl(ing|ed)(Exception)?|TooManyRequestsException)$/;

/** Errors with a 4xx status that may not recur if the same request is sent again. */
const TRANSIENT = /^(RequestExpired|RequestTimeout(Exception)?|ExpiredToken(Exception)?|Idempotent\w*InProgress)$/;

/** A failed call, with AWS's own code. */
export class AwsFailure extends CloudError {
  readonly code: string;

  constructor(kind: CloudError['kind'], code: string, message: string, options?: ErrorOptions) {
    super(kind, message, options);
    this.code = code;
  }
}

export function isThrottle(code: string): boolean {
  return THROTTLED.test(code);
}

export function failureOf(action: string, error: unknown): AwsFailure {
  if (error instanceof AwsFailure) return error;
  const code = error instanceof Error ? error.name : 'Error';
  // A connection that failed on every address is an AggregateError with no message.
  const detail = messageOf(error) || messageOf(error instanceof AggregateError ? error.errors[0] : 'no reason given');
  const message = `${action} failed: ${code === 'Error' ? '' : `${code}: `}${detail}`;
  return new AwsFailure(kindOf(code, statusOf(error)), code, message, { cause: error });
}

function kindOf(code: string, status: number): CloudError['kind'] {
  if (isThrottle(code) || status === 429) return 'Throttled';
  if (code === 'CredentialsProviderError') return 'Misconfigured';
  return status >= 400 && status < 500 && status !== 408 && !TRANSIENT.test(code) ? 'Misconfigured' : 'Unavailable';
}

/** 0 if there was no response. */
function statusOf(error: unknown): number {
  const response = error as { $metadata?: { httpStatusCode?: number } } | undefined;
  return response?.$metadata?.httpStatusCode ?? 0;
}
