import type { Context as LambdaContext } from 'aws-lambda';
import type { Clock } from '../../controllers/ports/clock.ts';
import type { Cluster } from '../../controllers/ports/cluster.ts';
import type { Context } from '../../controllers/ports/index.ts';
import type { Log, Metrics } from '../../controllers/ports/telemetry.ts';
import type { Random } from '../../model/values/random.ts';
import type { AwsConnection } from '../aws/api/connection.ts';
import type { Variables } from './environment.ts';

/** What a handler is given. In Lambda that is only the environment variables; the sandbox supplies the rest. */
export interface Runtime {
  env: Variables;
  clock?: Clock;
  random?: Random;
  aws?: AwsConnection;
  /** In place of the cluster that EKS describes. */
  cluster?: Cluster;
  log?: Log;
  metrics?: Metrics;
  /** Called with each invocation's context before the controller runs. It may wrap the ports. */
  intercept?(context: Context): Context;
}

export type Handler<Event, Result> = (event: Event, context: LambdaContext) => Promise<Result>;

/**
 * middy's early time-out returns while the work is still running, so Lambda would freeze that work and resume it in the
 * middle of a later invocation. A real time-out destroys the instance, and controllers stop before it by
 * `Context.deadline`.
 */
export const MIDDY_OPTIONS = { timeoutEarlyInMillis: 0 };
