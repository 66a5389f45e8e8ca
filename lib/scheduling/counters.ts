import type { Pod } from '../model/objects/pod.ts';
import { getOrCreate } from '../model/values/collections.ts';
import { LABEL } from '../model/values/names.ts';
import type { NodeRules } from './node-rules.ts';
import { NO_PODS, type PodSelector, SelectorIndex } from './pod-selectors.ts';
import type { SpreadScope, TopologyCounter } from './topology-rules.ts';

const byId = (a: TopologyCounter, b: TopologyCounter): number => a.id - b.id;

/** Hands out one counter for each distinct question, and finds the counters that concern a pod. */
export class Counters {
  readonly #counters = new Map<string, TopologyCounter>();
  readonly #scopes = new Map<string, SpreadScope>();
  readonly #ofSelected = new SelectorIndex<TopologyCounter>();
  readonly #ofAntiAffinity = new SelectorIndex<TopologyCounter>();
  #lastId = 0;
  #sealed = false;

  /** An id that no counter has. */
  nextId(): number {
    return ++this.#lastId;
  }

  /** Counts the pods that a selector selects. */
  selected(selector: PodSelector, key: string): TopologyCounter {
    return this.#intern(`${key} ${JSON.stringify(selector)}`, selector, key, this.#ofSelected);
  }

  /** Counts the pods that a selector selects, on the nodes that have all `keys` and meet `rules`. */
  scoped(
    selector: PodSelector,
    key: string,
    keys: readonly string[],
    rules: NodeRules,
  ): TopologyCounter & { scope: SpreadScope } {
    const name = `${rules.id} ${key} ${keys}`;
    const scope = getOrCreate(this.#scopes, name, () => ({ key, keys, rules }));
    const counter = this.#intern(`${name} ${JSON.stringify(selector)}`, selector, key, this.#ofSelected);
    return Object.assign(counter, { scope });
  }

  /** Counts the pods that have a required anti-affinity to the pods of another counter. */
  withAntiAffinityTo({ id, selector, key }: TopologyCounter): TopologyCounter {
    return this.#intern(`against ${id}`, selector, key, this.#ofAntiAffinity);
  }

  /** Counts the pods that mount a claim, by zone. No selector finds them, so it may be asked for at any time. */
  mounting(claim: string): TopologyCounter {
    const create = (): TopologyCounter => ({ id: this.nextId(), key: LABEL.zone, selector: NO_PODS, claim });
    return getOrCreate(this.#counters, `mounting ${claim}`, create);
  }

  /** The counters that count this pod because of its labels. */
  selecting(pod: Pod): TopologyCounter[] {
    this.#sealed = true;
    return this.#ofSelected.selecting(pod).sort(byId);
  }

  /** The counters of the pods whose required anti-affinity selects this one. */
  avoiding(pod: Pod): TopologyCounter[] {
    return this.#ofAntiAffinity.selecting(pod).sort(byId);
  }

  #intern(name: string, selector: PodSelector, key: string, index: SelectorIndex<TopologyCounter>): TopologyCounter {
    return getOrCreate(this.#counters, name, () => {
      if (this.#sealed) throw new Error(`The counter "${name}" is new, but pods have been matched without it`);
      const counter = { id: this.nextId(), key, selector, scope: undefined };
      index.add(counter);
      return counter;
    });
  }
}
