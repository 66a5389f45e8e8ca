import { labelOf, type NodeLike } from './node-facts.ts';
import { admits, type NodeRules } from './node-rules.ts';
import { describePods, type PodSelector } from './pod-selectors.ts';

/** The nodes that a topology spread looks at. Their values of `key` are its domains. */
export interface SpreadScope {
  key: string;
  /** A node must have the keys of all of the pod's hard spreads. */
  keys: readonly string[];
  /** What the spread's node policies keep of the pod's rules. */
  rules: NodeRules;
}

export function inScope({ keys, rules }: SpreadScope, node: NodeLike): boolean {
  return keys.every((key) => labelOf(node, key) !== undefined) && admits(rules, node);
}

/** Something to count in each domain of `key`. A `Topology` holds the figures. */
export interface TopologyCounter {
  id: number;
  key: string;
  selector: PodSelector;
  /** For a spread: pods on other nodes do not count. */
  scope?: SpreadScope;
  /** In place of the selector: it counts the pods that mount this PersistentVolumeClaim. */
  claim?: string;
}

interface Counted {
  counter: TopologyCounter;
  /** Whether the pod adds to the counter itself. */
  self: boolean;
}

export interface SpreadRule extends Counted {
  kind: 'spread';
  counter: TopologyCounter & { scope: SpreadScope };
  maxSkew: number;
  minDomains: number;
}

export interface AffinityRule extends Counted {
  kind: 'affinity';
  /** The counters of all of the pod's terms. While all are empty, a pod that counts itself may go first. */
  group: readonly TopologyCounter[];
}

interface AvoidanceRule extends Counted {
  /** `othersAntiAffinity` is the other direction: its counter counts the pods whose anti-affinity selects this one. */
  kind: 'antiAffinity' | 'othersAntiAffinity';
}

/** A rule that ties a pod to where other pods are. */
export type TopologyRule = SpreadRule | AffinityRule | AvoidanceRule;

export function describeRule(rule: TopologyRule): string {
  const { key, selector, claim } = rule.counter;
  if (claim) return `the tie to the other pods of PersistentVolumeClaim ${claim}`;
  const pods = describePods(selector);
  switch (rule.kind) {
    case 'spread':
      return `the spread of ${pods} over ${key}`;
    case 'affinity':
      return `the affinity to ${pods} on ${key}`;
    case 'antiAffinity':
      return `the anti-affinity to ${pods} on ${key}`;
    case 'othersAntiAffinity':
      return `another pod's anti-affinity to ${pods} on ${key}`;
  }
}
