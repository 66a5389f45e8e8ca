import pLimit from 'p-limit';
import type { Clock } from '../../lib/controllers/ports/clock.ts';
import { type Cluster, ClusterError } from '../../lib/controllers/ports/cluster.ts';

/** For all kubelets together, since they share one process and one API server. */
const CONCURRENCY = 16;
const RETRY_MS = 2000;

/** The kubelets' way to the API server. */
export class KubeletClient {
  readonly #cluster: Cluster;
  readonly #clock: Clock;
  readonly #limit = pLimit(CONCURRENCY);

  constructor(cluster: Cluster, clock: Clock) {
    this.#cluster = cluster;
    this.#clock = clock;
  }

  /** Outlasts an outage, as a kubelet does. Undefined if `signal` ends the wait, or if the object is gone. */
  async send<T>(signal: AbortSignal, request: (cluster: Cluster) => Promise<T>): Promise<T | undefined> {
    while (!signal.aborted) {
      try {
        return await this.#limit(() => (signal.aborted ? undefined : request(this.#cluster)));
      } catch (error) {
        if (isErrorKind(error, 'NotFound')) break;
        if (!isErrorKind(error, 'Unavailable')) throw error;
        await this.#clock.sleep(RETRY_MS, signal);
      }
    }
    return undefined;
  }

  /** Sets no timer for no time, which keeps thousands of pods cheap on a virtual clock. */
  async wait(ms: number, signal: AbortSignal): Promise<void> {
    if (ms > 0) await this.#clock.sleep(ms, signal);
  }

  now(): number {
    return this.#clock.now();
  }
}

export function isErrorKind(error: unknown, kind: ClusterError['kind']): boolean {
  return error instanceof ClusterError && error.kind === kind;
}

/** For `catch`, where losing a race means that there is nothing left to do. */
export function ignoreError(kind: ClusterError['kind']): (error: unknown) => undefined {
  return (error) => {
    if (!isErrorKind(error, kind)) throw error;
  };
}
