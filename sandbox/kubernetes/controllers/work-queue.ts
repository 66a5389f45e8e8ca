import type { Clock } from '../../../lib/controllers/ports/clock.ts';
import { ClusterError } from '../../../lib/controllers/ports/cluster.ts';
import type { MemoryCluster } from '../memory-cluster.ts';
import type { StoreChange } from '../store.ts';

/** Real controllers lag behind the API server too, and a burst of changes costs one round. */
const LAG_MS = 100;

export interface ControllerContext {
  cluster: MemoryCluster;
  clock: Clock;
  signal: AbortSignal;
}

/** A controller hears of every write, and acts later. */
export type Controller = (change: StoreChange) => void;

/** Returns a function that marks a key for the next round. Rounds never overlap, and no timer runs between them. */
export function workQueue<Key>(
  { clock, signal }: ControllerContext,
  reconcile: (keys: Set<Key>) => Promise<void> | void,
): (key: Key) => void {
  let queued = new Set<Key>();
  let isRunning = false;
  const run = async (): Promise<void> => {
    isRunning = true;
    while (queued.size > 0) {
      await clock.sleep(LAG_MS, signal);
      if (signal.aborted) return;
      const keys = queued;
      queued = new Set();
      await reconcile(keys);
    }
    isRunning = false;
  };
  return (key) => {
    queued.add(key);
    if (!isRunning) void run();
  };
}

/** Waits for writes. One that lost a race is dropped, since the winner's change leads to another round. */
export async function awaitWrites(writes: Promise<unknown>[]): Promise<void> {
  const ignoreLostRace = (error: unknown): void => {
    const raced = error instanceof ClusterError && ['NotFound', 'AlreadyExists', 'Conflict'].includes(error.kind);
    if (!raced) throw error;
  };
  await Promise.all(writes.map((write) => write.catch(ignoreLostRace)));
}
