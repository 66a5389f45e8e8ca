import type { Clock } from '../../../controllers/ports/clock.ts';
import { UserError } from '../../../model/values/errors.ts';
import { systemClock } from '../../telemetry/system-clock.ts';
import { createAwsClients } from './clients.ts';
import type { AwsConnection } from './connection.ts';
import type { Gateway, GatewayOptions } from './gateway.ts';

const ignore = (): void => {};

/** Gateway options for the CLI, which writes no log and no metrics. */
export function cliGatewayOptions(connection: AwsConnection, clock: Clock = systemClock): GatewayOptions {
  return {
    clients: createAwsClients(connection),
    clock,
    random: Math.random,
    log: { debug: ignore, info: ignore, warn: ignore, error: ignore },
    metrics: { record: ignore },
  };
}

export function regionOf(gateway: Gateway): Promise<string> {
  return gateway.region().catch((cause: unknown) => {
    throw new UserError('No usable region: pass --region, such as us-east-1, or set AWS_REGION', { cause });
  });
}
