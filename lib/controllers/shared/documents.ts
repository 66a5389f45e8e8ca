import { gunzipSync, gzipSync } from 'node:zlib';
import type { z } from 'zod';
import type { ConfigMap } from '../../model/objects/core.ts';
import { describeIssues, messageOf } from '../../model/values/errors.ts';
import { NAMESPACE } from '../../model/values/names.ts';
import type { Ports } from '../ports/index.ts';
import { preconditionsOf, retryOnConflict } from './writes.ts';

/* The keys carry the format's version. A value stays readable with kubectl until it grows too large for that. */
const PLAIN_KEY = 'v1.json';
const GZIPPED_KEY = 'v1.json.gz';
const LARGEST_PLAIN = 128 * 1024;

export type Store = Pick<Ports, 'cluster' | 'log'>;

type Update<T> = (value: T | undefined) => T;

/** The changes that go into one write. More may join until it has begun. */
interface WriteBatch<T> {
  changes: Update<T>[];
  hasBegun: boolean;
  /** Whether each change altered the value. */
  altered: Promise<boolean[]>;
}

export function isDocument({ data, binaryData }: ConfigMap): boolean {
  return data?.[PLAIN_KEY] !== undefined || binaryData?.[GZIPPED_KEY] !== undefined;
}

/** A value kept in a ConfigMap of its own. Each can be rebuilt, so one that is damaged counts as absent. */
export class StoredDocument<T> {
  readonly #ref: { namespace: string; name: string };
  readonly #schema: z.ZodType<T>;
  /** The latest batch of each invocation. */
  readonly #batches = new WeakMap<Store, WriteBatch<T>>();
  /** Spares a warm function from parsing the same text again. */
  #last?: { text: string; value: T };

  constructor(name: string, schema: z.ZodType<T>) {
    this.#ref = { namespace: NAMESPACE, name };
    this.#schema = schema;
  }

  async read(store: Store): Promise<T | undefined> {
    return this.#decode(store, await store.cluster.get('ConfigMap', this.#ref));
  }

  /**
   * Applies `change` by compare-and-swap, and returns whether that altered the value. Changes that one invocation makes
   * side by side share a write. Left to race each other, only one would win at each try.
   */
  async update(store: Store, change: Update<T>): Promise<boolean> {
    const latest = this.#batches.get(store);
    const batch = latest && !latest.hasBegun ? latest : this.#queueBatch(store, latest);
    const index = batch.changes.push(change) - 1;
    return (await batch.altered)[index] ?? false;
  }

  #queueBatch(store: Store, previous: WriteBatch<T> | undefined): WriteBatch<T> {
    const altered = Promise.allSettled([previous?.altered]).then(() => {
      batch.hasBegun = true;
      return retryOnConflict(() => this.#apply(store, batch.changes));
    });
    const batch: WriteBatch<T> = { changes: [], hasBegun: false, altered };
    this.#batches.set(store, batch);
    return batch;
  }

  async #apply(store: Store, changes: readonly Update<T>[]): Promise<boolean[]> {
    const stored = await store.cluster.get('ConfigMap', this.#ref);
    let value = this.#decode(store, stored);
    let json = JSON.stringify(value);
    const altered = changes.map((change) => {
      const before = json;
      value = change(value);
      json = JSON.stringify(value);
      return json !== before;
    });
    if (altered.includes(true)) await this.#write(store, stored, json);
    return altered;
  }

  async #write({ cluster }: Store, stored: ConfigMap | undefined, json: string): Promise<void> {
    const content: Omit<ConfigMap, 'metadata'> =
      json.length > LARGEST_PLAIN
        ? { binaryData: { [GZIPPED_KEY]: gzipSync(json).toString('base64') } }
        : { data: { [PLAIN_KEY]: json } };
    if (!stored) await cluster.create('ConfigMap', { metadata: this.#ref, ...content });
    else
      await cluster.patch('ConfigMap', this.#ref, {
        metadata: preconditionsOf(stored),
        data: null,
        binaryData: null,
        ...content,
      });
  }

  #decode({ log }: Store, stored: ConfigMap | undefined): T | undefined {
    const plain = stored?.data?.[PLAIN_KEY];
    const text = plain ?? stored?.binaryData?.[GZIPPED_KEY];
    if (text === undefined) return undefined;
    if (text === this.#last?.text) return this.#last.value;
    try {
      const parsed = this.#schema.safeParse(JSON.parse(plain ?? gunzipSync(Buffer.from(text, 'base64')).toString()));
      if (!parsed.success) throw new Error(describeIssues(parsed.error));
      this.#last = { text, value: parsed.data };
      return parsed.data;
    } catch (error) {
      log.warn('Ignored a damaged ConfigMap', { configMap: this.#ref.name, cause: messageOf(error) });
      return undefined;
    }
  }
}
