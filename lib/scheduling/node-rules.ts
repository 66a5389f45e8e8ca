import type { Labels } from '../model/objects/meta.ts';
import type { Taint } from '../model/objects/node.ts';
import type { PodSpec, Toleration } from '../model/objects/pod.ts';
import type { NodeSelectorTerm } from '../model/objects/selectors.ts';
import { allows, type Requirement, requirementsOfLabels } from '../model/requirements.ts';
import { tolerates } from '../model/taints.ts';
import { getOrCreate } from '../model/values/collections.ts';
import { labelOf, type NodeLike } from './node-facts.ts';

/** The key under which `matchFields` tests a node's name. No label can be spelt like this. */
export const NODE_NAME = '.metadata.name';

/** A condition on a node's labels, which is met when all the requirements of any one term are. */
export interface NodeSelection {
  source: 'nodeSelector' | 'nodeAffinity' | 'preference' | 'volume';
  terms: readonly (readonly Requirement[])[];
}

/** What a pod asks of a node's labels and taints. Pods that ask the same share one object. */
export interface NodeRules {
  id: number;
  selections: readonly NodeSelection[];
  tolerations: readonly Toleration[];
  /** Whether a `PreferNoSchedule` taint keeps the pod off, as the other effects always do. */
  avoidsSoftTaints: boolean;
}

/** Hands out one `NodeRules` for each distinct content. */
export class NodeRuleSets {
  readonly #known = new Map<string, NodeRules>();

  of(selections: readonly NodeSelection[], tolerations: readonly Toleration[], avoidsSoftTaints = false): NodeRules {
    const plain = selections.length === 0 && tolerations.length === 0 && !avoidsSoftTaints;
    const key = plain ? '' : JSON.stringify([selections, tolerations, avoidsSoftTaints]);
    return getOrCreate(this.#known, key, () => ({ id: this.#known.size, selections, tolerations, avoidsSoftTaints }));
  }
}

export function requirementsOfTerm({ matchExpressions = [], matchFields = [] }: NodeSelectorTerm): Requirement[] {
  return [...matchExpressions, ...matchFields.map((field) => ({ ...field, key: NODE_NAME }))];
}

/** In Kubernetes an empty term matches no node, so it is left out. */
export function selectionOf(source: NodeSelection['source'], terms: readonly NodeSelectorTerm[]): NodeSelection {
  return { source, terms: terms.map(requirementsOfTerm).filter((term) => term.length > 0) };
}

export function labelSelection(labels: Labels): NodeSelection {
  return { source: 'nodeSelector', terms: [requirementsOfLabels(labels)] };
}

/** A pod's node selector and required node affinity. */
export function requiredSelections({ nodeSelector, affinity }: PodSpec): NodeSelection[] {
  const selections: NodeSelection[] = [];
  if (nodeSelector) selections.push(labelSelection(nodeSelector));
  const required = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  if (required) selections.push(selectionOf('nodeAffinity', required.nodeSelectorTerms));
  return selections;
}

function valueAt(node: NodeLike, key: string): string | undefined {
  return key === NODE_NAME ? node.name : labelOf(node, key);
}

export function meetsSelection({ terms }: NodeSelection, node: NodeLike): boolean {
  return terms.some((term) => term.every((requirement) => allows(requirement, valueAt(node, requirement.key))));
}

export function untoleratedTaint(rules: NodeRules, taints: readonly Taint[]): Taint | undefined {
  return taints.find(
    (taint) => (rules.avoidsSoftTaints || taint.effect !== 'PreferNoSchedule') && !tolerates(rules.tolerations, taint),
  );
}

export function admits(rules: NodeRules, node: NodeLike): boolean {
  return !untoleratedTaint(rules, node.taints) && rules.selections.every((it) => meetsSelection(it, node));
}

const COMPARISONS = { Gt: '>', Gte: '>=', Lt: '<', Lte: '<=' };

/** A requirement much as `kubectl --selector` spells it. */
export function formatRequirement({ key, operator, values = [] }: Requirement): string {
  switch (operator) {
    case 'In':
      return values.length === 1 ? `${key}=${values[0]}` : `${key} in (${values.join(', ')})`;
    case 'NotIn':
      return values.length === 1 ? `${key}!=${values[0]}` : `${key} notin (${values.join(', ')})`;
    case 'Exists':
      return key;
    case 'DoesNotExist':
      return `!${key}`;
    default:
      return `${key} ${COMPARISONS[operator]} ${values[0]}`;
  }
}

const SOURCES = {
  nodeSelector: 'the node selector',
  nodeAffinity: 'the node affinity',
  preference: 'a preferred node affinity',
  volume: 'a volume',
};

/** Both sides of a selection that a node does not meet, going by its first term. */
export function describeUnmet({ source, terms }: NodeSelection, node: NodeLike): string {
  const unmet = terms[0]?.find((requirement) => !allows(requirement, valueAt(node, requirement.key)));
  if (!unmet) return `${SOURCES[source]} has only empty terms, which match no node`;
  const value = valueAt(node, unmet.key);
  const found = value === undefined ? 'no such label' : `${unmet.key}=${value}`;
  return `${SOURCES[source]} needs ${formatRequirement(unmet)}, but the node has ${found}`;
}
