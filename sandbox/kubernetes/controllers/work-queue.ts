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

/** Marks a key for the next round, or for the first round after the time `at`. */
export type Enqueue<Key> = (key: Key, at?: number) => void;

/** Rounds never overlap, and no timer runs between them. */
export function workQueue<Key>(
  { clock, signal }: ControllerContext,
  reconcile: (keys: Set<Key>) => Promise<void> | void,
): Enqueue<Key> {
  /** The earliest time that each key waits for. A round asks again for any later one that it still needs. */
  const dueAt = new Map<Key, number>();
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
  const add = (key: Key): void => {
    queued.add(key);
    if (!isRunning) void run();
  };
  const addAt = async (key: Key, at: number): Promise<void> => {
    if (at >= (dueAt.get(key) ?? Number.POSITIVE_INFINITY)) return;
    dueAt.set(key, at);
    await clock.sleep(at - clock.now(), signal);
    if (dueAt.get(key) !== at) return;
    dueAt.delete(key);
    add(key);
  };
  return (key, at) => (at === undefined ? add(key) : void addAt(key, at));
}

/** Waits for writes. One that lost a race is dropped, since the winner's change leads to another round. */
export async function awaitWrites(writes: Promise<unknown>[]): Promise<void> {
  const ignoreLostRace = (error: unknown): void => {
    const raced = error instanceof ClusterError && ['NotFound', 'AlreadyExists', 'Conflict'].includes(error.kind);
    if (!raced) throw error;
  };
  await Promise.all(writes.map((write) => write.catch(ignoreLostRace)));
}
