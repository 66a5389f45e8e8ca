import { Logger } from '@aws-lambda-powertools/logger';
import type { Context as LambdaContext } from 'aws-lambda';
import type { Log } from '../../controllers/ports/telemetry.ts';

export const LOG_LEVELS = ['DEBUG', 'INFO', 'WARN', 'ERROR'] as const;

/** Powertools drops or overwrites a field with one of these names, and CloudWatch takes `_aws` for metrics. */
const RESERVED_FIELDS =
  /^(level|message|timestamp|service|sampling_rate|cold_start|xray_trace_id|tenant_id|function_\w+|_aws)$/;

function renameReserved(fields: Record<string, unknown> = {}): Record<string, unknown> {
  const renamed = Object.entries(fields).map(([name, value]) => [
    RESERVED_FIELDS.test(name) ? `field_${name}` : name,
    value,
  ]);
  return Object.fromEntries(renamed);
}

/** A log of one JSON object a line. */
export class JsonLog implements Log {
  readonly #logger: Logger;

  constructor(level: (typeof LOG_LEVELS)[number]) {
    this.#logger = new Logger({ serviceName: 'dovetail', logLevel: level });
  }

  /** Replaces the previous invocation's Lambda context, the only fields that persist from one line to the next. */
  beginInvocation(context: LambdaContext): void {
    this.#logger.addContext(context);
  }

  debug: Log['debug'] = (message, fields) => this.#logger.debug(message, renameReserved(fields));
  info: Log['info'] = (message, fields) => this.#logger.info(message, renameReserved(fields));
  warn: Log['warn'] = (message, fields) => this.#logger.warn(message, renameReserved(fields));
  error: Log['error'] = (message, fields) => this.#logger.error(message, renameReserved(fields));
}
