import { labelOf } from '../node-facts.ts';
import type { TopologyRule } from '../topology-rules.ts';
import type { Predicate } from './predicate.ts';

function overRules(name: string, covers: (rule: TopologyRule) => boolean): Predicate {
  return {
    name,
    concerns: ({ topologyRules }) => topologyRules.some(covers),
    objection({ topologyRules }, { facts }, topology) {
      for (const rule of topologyRules) {
        if (!covers(rule)) continue;
        const domain = labelOf(facts, rule.counter.key);
        if (topology.room(rule, domain) === 0) return () => topology.explain(rule, domain);
      }
      return undefined;
    },
  };
}

export const topologySpread = overRules('PodTopologySpread', ({ kind }) => kind === 'spread');

/** The pod's affinity and anti-affinity, and other pods' anti-affinity to it. */
export const interPodAffinity = overRules('InterPodAffinity', ({ kind }) => kind !== 'spread');
