import { LABEL } from '../../model/values/names.ts';
import type { PodShape } from '../../scheduling/shapes.ts';
import type { TopologyCounter, TopologyRule } from '../../scheduling/topology-rules.ts';
import type { OfferingIndex } from '../offerings/offering-index.ts';
import type { OfferingSet } from '../offerings/offering-set.ts';
import type { Vector } from '../offerings/vectors.ts';

/** What one variant of a pod needs from a new node. */
export interface NodeNeeds {
  shape: PodShape;
  size: Vector;
  allowed: OfferingSet;
  /** Its rules on labels that many nodes share, such as the zone. */
  domainRules: readonly TopologyRule[];
  /** The counters on such labels that count it and that some waiting pod's rule reads. */
  watchedCounters: readonly TopologyCounter[];
  /** Those of them that belong to a spread which it does not obey itself. */
  foreignSpreadCounters: readonly TopologyCounter[];
  /** The keys of its domain rules and watched counters. Their values are fixed on its node, in every launch option. */
  domainKeys: readonly string[];
  /** It must share a node with another pod. */
  hasHostAffinity: boolean;
  /** Some waiting pod must share a node with a pod like it. */
  isHostAffinityTarget: boolean;
}

/** The counters that the rules of waiting pods read. */
export interface WatchedCounters {
  counters: ReadonlySet<TopologyCounter>;
  byHostAffinity: ReadonlySet<TopologyCounter>;
}

const isOnHost = ({ key }: TopologyCounter): boolean => key === LABEL.hostname;
const isOnDomain = ({ counter }: TopologyRule): boolean => !isOnHost(counter);
const isHostAffinity = ({ kind, counter }: TopologyRule): boolean => kind === 'affinity' && isOnHost(counter);

export function watchedBy(shapes: readonly PodShape[]): WatchedCounters {
  const rules = shapes.flatMap(({ topologyRules }) => topologyRules);
  return {
    counters: new Set(rules.map(({ counter }) => counter)),
    byHostAffinity: new Set(rules.filter(isHostAffinity).map(({ counter }) => counter)),
  };
}

export function needsOf(shape: PodShape, index: OfferingIndex, watched: WatchedCounters): NodeNeeds {
  const domainRules = shape.topologyRules.filter(isOnDomain);
  const watchedCounters = shape.countedBy.filter((counter) => !isOnHost(counter) && watched.counters.has(counter));
  return {
    shape,
    size: index.dimensions.sizeOf(shape),
    allowed: index.allowedFor(shape),
    domainRules,
    watchedCounters,
    foreignSpreadCounters: watchedCounters.filter(
      (watched) => watched.scope && !domainRules.some(({ counter }) => counter === watched),
    ),
    domainKeys: domainRules.length + watchedCounters.length > 0 ? keysOf(domainRules, watchedCounters) : [],
    hasHostAffinity: shape.topologyRules.some(isHostAffinity),
    isHostAffinityTarget:
      watched.byHostAffinity.size > 0 && shape.countedBy.some((counter) => watched.byHostAffinity.has(counter)),
  };
}

function keysOf(rules: readonly TopologyRule[], counters: readonly TopologyCounter[]): string[] {
  return [...new Set([...rules.map(({ counter }) => counter.key), ...counters.map(({ key }) => key)])].sort();
}
