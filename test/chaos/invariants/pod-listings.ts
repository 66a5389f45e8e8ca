import type { Node } from '../../../lib/model/objects/node.ts';
import type { Pod } from '../../../lib/model/objects/pod.ts';
import type { FunctionEnvironment } from '../../../sandbox/simulation.ts';
import type { RunContext, Sender } from '../run-context.ts';
import { isReady } from './facts.ts';

/** What a drain can have known. No function can answer for what happens between its read and the write that follows. */
export class PodListings {
  readonly #listings = new Map<FunctionEnvironment, { fieldSelector: string; at: number }[]>();
  /** By UID. */
  readonly #readyAt = new Map<string | undefined, number>();

  constructor(run: RunContext) {
    const { cluster, clock } = run.simulation;
    run.on('call', (call, { environment }) => {
      if (call.service !== 'kubernetes' || call.kind !== 'Pod' || !call.query?.fieldSelector) return;
      const listings = this.#listings.get(environment) ?? [];
      listings.push({ fieldSelector: call.query.fieldSelector, at: clock.now() });
      this.#listings.set(environment, listings);
    });
    cluster.store.subscribe(({ kind, before, after }) => {
      if (kind === 'Pod' && after && isReady(after) && !(before && isReady(before)))
        this.#readyAt.set(after.metadata.uid, clock.now());
    });
  }

  /** When the sender of a call had last listed a node's pods. One that never did gets no allowance. */
  lastBefore({ environment, sentAt }: Sender, node: Node): number {
    const selector = `spec.nodeName=${node.metadata.name}`;
    const last = this.#listings
      .get(environment)
      ?.findLast(({ fieldSelector, at }) => fieldSelector === selector && at <= sentAt);
    return last?.at ?? Infinity;
  }

  becameReadyUnseen(pod: Pod, node: Node, sender: Sender): boolean {
    return (this.#readyAt.get(pod.metadata.uid) ?? -Infinity) >= this.lastBefore(sender, node);
  }
}
