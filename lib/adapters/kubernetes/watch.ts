import type { Readable } from 'node:stream';
import { z } from 'zod';
import { type Change, ClusterError, type Listing, type LiveListing } from '../../controllers/ports/cluster.ts';
import { KINDS, type Kind, type ObjectOf } from '../../model/kinds.ts';
import { required } from '../../model/values/assert.ts';
import { messageOf } from '../../model/values/errors.ts';
import { backoffMs } from '../backoff.ts';
import { ApiError, hasCode, statusSchema } from './failures.ts';
import { type Collection, type Pages, readPages } from './paging.ts';
import { collectionPath } from './paths.ts';
import { listingOf, type Reading, refOf, slim } from './slimming.ts';

/** The server ends each watch after this long, so a longer silence means a dead connection. */
const WATCH_SECONDS = 45;
const SILENCE_TIMEOUT_MS = (WATCH_SECONDS + 10) * 1000;
const RESUME_DELAY_MS = 50;
const FAILURES_IN_A_ROW = 3;

const eventSchema = z.object({
  type: z.enum(['ADDED', 'MODIFIED', 'DELETED', 'BOOKMARK', 'ERROR']),
  object: z.unknown(),
});
const versionedSchema = z.object({ metadata: z.object({ resourceVersion: z.string() }) });

type Listener<K extends Kind> = (change: Change<ObjectOf<K>>) => void;

/** A listing that follows a collection: resumed where it left off, and read anew when the server has forgotten that. */
export class WatchedListing<K extends Kind> implements LiveListing<ObjectOf<K>> {
  readonly #collection: Collection<K>;
  readonly #onChange: Listener<K> | undefined;
  readonly #closing = new AbortController();
  #readings: Map<string, Reading<ObjectOf<K>>>;
  /** Undefined once it is too old to resume from. */
  #resourceVersion: string | undefined;
  #failuresInARow = 0;
  #failure: ClusterError | undefined;

  constructor(collection: Collection<K>, first: Pages<ObjectOf<K>>, onChange?: Listener<K>) {
    this.#collection = collection;
    this.#onChange = onChange;
    this.#readings = byKey(first.readings);
    this.#resourceVersion = first.resourceVersion;
    void this.#keepUp();
  }

  current(): Listing<ObjectOf<K>> {
    if (this.#failure) throw this.#failure;
    return listingOf(this.#readings.values());
  }

  close(): void {
    this.#closing.abort();
  }

  async #keepUp(): Promise<void> {
    const { signal } = this.#closing;
    while (!signal.aborted) {
      try {
        if (this.#resourceVersion === undefined) await this.#relist();
        await this.#watch();
        this.#failuresInARow = 0;
      } catch (error) {
        if (signal.aborted) return;
        if (hasCode(error, 410)) this.#resourceVersion = undefined;
        if (++this.#failuresInARow === FAILURES_IN_A_ROW) return this.#fail(error);
      }
      await this.#collection.api.clock.sleep(backoffMs(this.#failuresInARow + 1, RESUME_DELAY_MS, 4), signal);
    }
  }

  #fail(cause: unknown): void {
    const message = `Lost the watch on ${KINDS[this.#collection.kind].plural}: ${messageOf(cause)}`;
    this.#failure = new ClusterError(cause instanceof ClusterError ? cause.kind : 'Unavailable', message, { cause });
    this.#notify({ type: 'Failed', error: this.#failure });
  }

  async #relist(): Promise<void> {
    const { readings, resourceVersion } = await readPages(this.#collection);
    const before = this.#readings;
    this.#readings = byKey(readings);
    this.#resourceVersion = resourceVersion;
    for (const key of new Set([...before.keys(), ...this.#readings.keys()])) {
      const [old, now] = [objectOf(before.get(key)), objectOf(this.#readings.get(key))];
      const isGone = !this.#readings.has(key) || (now && now.metadata.uid !== old?.metadata.uid);
      if (old && isGone) this.#notify({ type: 'Removed', object: old });
      if (now && now.metadata.resourceVersion !== old?.metadata.resourceVersion) {
        this.#notify({ type: 'Stored', object: now });
      }
    }
  }

  async #watch(): Promise<void> {
    const { api, kind, query } = this.#collection;
    const { namespace, cached: _, ...selectors } = query;
    const events = await api.stream({
      path: collectionPath(KINDS[kind], namespace),
      query: {
        ...selectors,
        watch: true,
        allowWatchBookmarks: true,
        resourceVersion: this.#resourceVersion,
        timeoutSeconds: WATCH_SECONDS,
      },
      timeoutMs: SILENCE_TIMEOUT_MS,
      signal: this.#closing.signal,
    });
    for await (const line of linesOf(events)) this.#apply(eventSchema.parse(JSON.parse(line)));
  }

  #apply({ type, object: raw }: z.infer<typeof eventSchema>): void {
    if (type === 'ERROR') throw new ApiError('The watch', statusSchema.parse(raw));
    this.#resourceVersion = versionedSchema.parse(raw).metadata.resourceVersion;
    this.#failuresInARow = 0;
    if (type === 'BOOKMARK') return;
    const reading = slim(this.#collection.kind, raw);
    if (type === 'DELETED') this.#readings.delete(keyOf(reading));
    else this.#readings.set(keyOf(reading), reading);
    if ('object' in reading) this.#notify({ type: type === 'DELETED' ? 'Removed' : 'Stored', object: reading.object });
  }

  #notify(change: Change<ObjectOf<K>>): void {
    if (!this.#closing.signal.aborted) this.#onChange?.(change);
  }
}

function keyOf(reading: Reading<ObjectOf<Kind>>): string {
  const { namespace, name } = refOf(reading);
  return namespace ? `${namespace}/${name}` : name;
}

function byKey<T extends ObjectOf<Kind>>(readings: Reading<T>[]): Map<string, Reading<T>> {
  return new Map(readings.map((reading) => [keyOf(reading), reading]));
}

function objectOf<T>(reading: Reading<T> | undefined): T | undefined {
  return reading && 'object' in reading ? reading.object : undefined;
}

/** Whole lines only: an event that was cut off comes again when the watch is resumed. */
async function* linesOf(stream: Readable): AsyncGenerator<string> {
  let rest = '';
  for await (const chunk of stream.setEncoding('utf8')) {
    const lines = `${rest}${chunk}`.split('\n');
    rest = required(lines.pop(), 'the text after the last line break');
    yield* lines;
  }
}
