import { LABEL } from '../../model/values/names.ts';
import type { PodShape } from '../../scheduling/shapes.ts';
import type { Counter, TopologyRule } from '../../scheduling/topology-rules.ts';
import type { Market } from '../offerings/offering-index.ts';
import type { GroupSet } from '../offerings/offering-set.ts';
import type { Vector } from '../offerings/vectors.ts';

/** What one variant of a pod needs from a new node, in the market's terms. */
export interface Needs {
  shape: PodShape;
  size: Vector;
  allowed: GroupSet;
  /** Its rules on labels that many nodes share, such as the zone. */
  domainRules: readonly TopologyRule[];
  /** The counters on such labels that count it and that some waiting pod's rule reads. */
  watchedTallies: readonly Counter[];
  /** Those of them that belong to a spread which it does not obey itself. */
  unheeded: readonly Counter[];
  /** The keys of its domain rules and watched tallies. Their values are fixed on its node, in every launch option. */
  domainKeys: readonly string[];
  /** It must share a node with another pod. */
  follows: boolean;
  /** Some waiting pod must share a node with a pod like it. */
  leads: boolean;
}

/** The counters that the rules of waiting pods read. */
export interface Watched {
  counters: ReadonlySet<Counter>;
  byHostAffinity: ReadonlySet<Counter>;
}

const isOnHost = ({ key }: Counter): boolean => key === LABEL.hostname;
const isOnDomain = ({ counter }: TopologyRule): boolean => !isOnHost(counter);
const isHostAffinity = ({ kind, counter }: TopologyRule): boolean => kind === 'affinity' && isOnHost(counter);

export function watchedBy(shapes: readonly PodShape[]): Watched {
  const rules = shapes.flatMap(({ topologyRules }) => topologyRules);
  return {
    counters: new Set(rules.map(({ counter }) => counter)),
    byHostAffinity: new Set(rules.filter(isHostAffinity).map(({ counter }) => counter)),
  };
}

export function needsOf(shape: PodShape, market: Market, watched: Watched): Needs {
  const domainRules = shape.topologyRules.filter(isOnDomain);
  const watchedTallies = shape.tallies.filter((counter) => !isOnHost(counter) && watched.counters.has(counter));
  return {
    shape,
    size: market.dimensions.sizeOf(shape),
    allowed: market.allowedFor(shape),
    domainRules,
    watchedTallies,
    unheeded: watchedTallies.filter((tally) => tally.scope && !domainRules.some(({ counter }) => counter === tally)),
    domainKeys: domainRules.length + watchedTallies.length > 0 ? keysOf(domainRules, watchedTallies) : [],
    follows: shape.topologyRules.some(isHostAffinity),
    leads: watched.byHostAffinity.size > 0 && shape.tallies.some((counter) => watched.byHostAffinity.has(counter)),
  };
}

function keysOf(rules: readonly TopologyRule[], tallies: readonly Counter[]): string[] {
  return [...new Set([...rules.map(({ counter }) => counter.key), ...tallies.map(({ key }) => key)])].sort();
}
