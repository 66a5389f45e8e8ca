import type { Context as LambdaContext } from 'aws-lambda';
import type { Clock } from '../../controllers/ports/clock.ts';
import type { Cluster } from '../../controllers/ports/cluster.ts';
import type { Context } from '../../controllers/ports/index.ts';
import type { Log, Metrics } from '../../controllers/ports/telemetry.ts';
import type { Random } from '../../model/values/random.ts';
import type { AwsConnection } from '../aws/api/connection.ts';
import type { Variables } from './environment.ts';

/** Where a handler runs. In Lambda that is its environment alone; the sandbox supplies the rest. */
export interface Runtime {
  env: Variables;
  clock?: Clock;
  random?: Random;
  aws?: AwsConnection;
  /** In place of the cluster that EKS describes. */
  cluster?: Cluster;
  log?: Log;
  metrics?: Metrics;
  /** Sees each invocation's context before the workflow does, and may wrap its ports. */
  intercept?(context: Context): Context;
}

export type Handler<Event, Result> = (event: Event, context: LambdaContext) => Promise<Result>;

/**
 * middy's early time-out answers while the work goes on, so Lambda would freeze that work and thaw it in the middle of
 * a later invocation. A real time-out destroys the instance, and workflows stop ahead of it by `Context.deadline`.
 */
export const MIDDY_OPTIONS = { timeoutEarlyInMillis: 0 };
