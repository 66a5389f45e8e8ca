import { type Labels, namespaceOf } from '../model/objects/meta.ts';
import type { Pod, PodAffinityTerm, SpreadConstraint } from '../model/objects/pod.ts';
import type { LabelSelector } from '../model/objects/selectors.ts';
import { selects } from '../model/requirements.ts';
import { getOrCreate } from '../model/values/collections.ts';
import type { Counters } from './counters.ts';
import { type NodeRuleSets, requiredSelections } from './node-rules.ts';
import { intersect, NO_PODS, type PodSelector, selectorRequirements, selectsPod } from './pod-selectors.ts';
import type { Preference } from './preferences.ts';
import type { TopologyCounter, TopologyRule } from './topology-rules.ts';

const TOLERATE_ALL = [{ operator: 'Exists' }];

/** Turns the pod affinity and topology spread in a pod's spec into rules over shared counters. */
export class RuleCompiler {
  readonly #counters: Counters;
  readonly #nodeRules: NodeRuleSets;
  readonly #namespaceLabels: () => ReadonlyMap<string, Labels>;
  readonly #selectedNamespaces = new Map<string, string[]>();

  constructor(counters: Counters, nodeRules: NodeRuleSets, namespaceLabels: () => ReadonlyMap<string, Labels>) {
    this.#counters = counters;
    this.#nodeRules = nodeRules;
    this.#namespaceLabels = namespaceLabels;
  }

  /** The pod's own hard rules, and the counters through which its anti-affinity binds other pods. */
  required(pod: Pod): { rules: TopologyRule[]; antiAffinityCounters: TopologyCounter[] } {
    const { affinity, topologySpreadConstraints = [] } = pod.spec;
    const spreads = topologySpreadConstraints.filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule');
    const keys = spreads.map(({ topologyKey }) => topologyKey).sort();
    const rules = spreads.map((constraint) => this.#spread(constraint, keys, pod));
    const together = affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
    if (together?.length) rules.push(...this.#affinity(together, pod));
    const antiAffinityCounters = new Set<TopologyCounter>();
    for (const term of affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []) {
      const rule = this.#antiAffinity(term, pod);
      rules.push(rule);
      antiAffinityCounters.add(this.#counters.withAntiAffinityTo(rule.counter));
    }
    return { rules, antiAffinityCounters: [...antiAffinityCounters] };
  }

  /** The rules that a preference stands for when it is treated as required. */
  preferred(preference: Preference, pod: Pod): TopologyRule[] {
    switch (preference.kind) {
      case 'nodeAffinity':
        return [];
      case 'podAffinity':
        return this.#affinity([preference.term], pod);
      case 'podAntiAffinity':
        return [this.#antiAffinity(preference.term, pod)];
      case 'spread':
        return [this.#spread(preference.constraint, [preference.constraint.topologyKey], pod)];
    }
  }

  #spread(constraint: SpreadConstraint, keys: readonly string[], pod: Pod): TopologyRule {
    const { topologyKey, labelSelector, maxSkew, minDomains = 1, nodeAffinityPolicy, nodeTaintsPolicy } = constraint;
    const requirements = labelSelector ? selectorRequirements(labelSelector, constraint, pod.metadata.labels) : [];
    // Here alone, kube-scheduler takes an empty selector to select nothing.
    const selector = requirements.length ? { requirements, namespaces: [namespaceOf(pod)], liveOnly: true } : NO_PODS;
    const rules = this.#nodeRules.of(
      nodeAffinityPolicy === 'Ignore' ? [] : requiredSelections(pod.spec),
      nodeTaintsPolicy === 'Honor' ? (pod.spec.tolerations ?? []) : TOLERATE_ALL,
    );
    const counter = this.#counters.scoped(selector, topologyKey, keys, rules);
    return { kind: 'spread', counter, self: selectsPod(selector, pod), maxSkew, minDomains };
  }

  /** kube-scheduler counts a pod towards any of these terms only if it matches all of them. */
  #affinity(terms: readonly PodAffinityTerm[], pod: Pod): TopologyRule[] {
    const selector = terms.map((term) => this.#selector(term, pod)).reduce(intersect);
    const group = terms.map(({ topologyKey }) => this.#counters.selected(selector, topologyKey));
    return group.map((counter) => ({ kind: 'affinity', counter, self: selectsPod(selector, pod), group }));
  }

  #antiAffinity(term: PodAffinityTerm, pod: Pod): TopologyRule {
    const counter = this.#counters.selected(this.#selector(term, pod), term.topologyKey);
    return { kind: 'antiAffinity', counter, self: selectsPod(counter.selector, pod) };
  }

  #selector(term: PodAffinityTerm, pod: Pod): PodSelector {
    const { labelSelector, namespaces = [], namespaceSelector } = term;
    if (!labelSelector) return NO_PODS;
    const requirements = selectorRequirements(labelSelector, term, pod.metadata.labels);
    if (!namespaceSelector) return { requirements, namespaces: namespaces.length ? namespaces : [namespaceOf(pod)] };
    if (selectorRequirements(namespaceSelector, {}).length === 0) return { requirements };
    return { requirements, namespaces: [...namespaces, ...this.#namespacesSelectedBy(namespaceSelector)] };
  }

  #namespacesSelectedBy(selector: LabelSelector): string[] {
    return getOrCreate(this.#selectedNamespaces, JSON.stringify(selector), () =>
      [...this.#namespaceLabels()].filter(([, labels]) => selects(selector, labels)).map(([name]) => name),
    );
  }
}
