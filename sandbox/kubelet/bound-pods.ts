import type { Change, LiveListing } from '../../lib/controllers/ports/cluster.ts';
import type { Pod } from '../../lib/model/objects/pod.ts';
import { getOrCreate } from '../../lib/model/values/collections.ts';
import type { KubeletClient } from './requests.ts';

type PodListener = (change: { type: 'Stored' | 'Removed'; object: Pod }) => void;

const REWATCH_DELAY_MS = 1000;

/** The one watch that all kubelets share. It is started anew whenever it fails. */
export class BoundPodWatch {
  readonly #byNode = new Map<string | undefined, Map<string | undefined, Pod>>();
  readonly #listener: PodListener;

  constructor(listener: PodListener) {
    this.#listener = listener;
  }

  on(nodeName: string): Pod[] {
    return [...(this.#byNode.get(nodeName)?.values() ?? [])];
  }

  /** Ends when `signal` is aborted. */
  async follow(client: KubeletClient, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const failure = new AbortController();
      const onChange = (change: Change<Pod>): void =>
        change.type === 'Failed' ? failure.abort() : this.#apply(change);
      const listing = await client.send(signal, (cluster) =>
        cluster.follow('Pod', { fieldSelector: 'spec.nodeName!=' }, onChange),
      );
      if (listing && !failure.signal.aborted) this.#resync(listing);
      await whenEither(signal, failure.signal);
      listing?.close();
      await client.wait(REWATCH_DELAY_MS, signal);
    }
  }

  #resync(listing: LiveListing<Pod>): void {
    const { items } = listing.current();
    const uids = new Set(items.map(({ metadata }) => metadata.uid));
    for (const pods of this.#byNode.values()) {
      for (const [uid, object] of pods) if (!uids.has(uid)) this.#apply({ type: 'Removed', object });
    }
    for (const object of items) this.#apply({ type: 'Stored', object });
  }

  #apply(change: Parameters<PodListener>[0]): void {
    const { metadata, spec } = change.object;
    const pods = getOrCreate(this.#byNode, spec.nodeName, () => new Map());
    if (change.type === 'Stored') pods.set(metadata.uid, change.object);
    else pods.delete(metadata.uid);
    if (pods.size === 0) this.#byNode.delete(spec.nodeName);
    this.#listener(change);
  }
}

function whenEither(...signals: AbortSignal[]): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of signals) {
      if (signal.aborted) resolve();
      signal.addEventListener('abort', () => resolve(), { once: true });
    }
  });
}
