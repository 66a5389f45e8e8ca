import { LABEL } from '../../model/values/names.ts';
import type { PodShape } from '../../scheduling/shapes.ts';
import type { TopologyCounter, TopologyRule } from '../../scheduling/topology-rules.ts';
import type { OfferingIndex } from '../offerings/offering-index.ts';
import type { OfferingSet } from '../offerings/offering-set.ts';
import type { Vector } from '../offerings/vectors.ts';

/*
 * A topology rule (a spread, an affinity or an anti-affinity) reads a counter: how many pods match its selector in each
 * domain, which is one value of a label such as the zone. A counter is watched if a rule of some waiting pod reads it.
 */

/** What a pod needs from a new node. `shape` has its hard rules, and the preferences that are treated as hard for now. */
export interface NodeNeeds {
  shape: PodShape;
  size: Vector;
  /** The offerings whose labels and taints suit it. */
  allowed: OfferingSet;
  /** Its rules on labels that many nodes share, such as the zone. */
  domainRules: readonly TopologyRule[];
  /** The counters on such labels that count it and that some waiting pod's rule reads. */
  watchedCounters: readonly TopologyCounter[];
  /** Those of them that belong to a spread (only those have a `scope`) which it does not obey itself. */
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
  /** Those that a pod affinity on the hostname reads. */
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
