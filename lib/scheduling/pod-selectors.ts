import { isDeleting, type Labels, namespaceOf } from '../model/objects/meta.ts';
import type { Pod } from '../model/objects/pod.ts';
import type { LabelSelector } from '../model/objects/selectors.ts';
import { labelValue, meetsAll, type Requirement, requirementsOfLabels } from '../model/requirements.ts';
import { getOrCreate, sumBy } from '../model/values/collections.ts';
import { formatRequirement } from './node-rules.ts';

/** A set of pods, by their labels and namespaces. */
export interface PodSelector {
  requirements: readonly Requirement[];
  /** Absent means every namespace, and empty means that no pod is selected. */
  namespaces?: readonly string[];
  /** Topology spread overlooks terminating pods. Affinity does not. */
  liveOnly?: boolean;
}

export const NO_PODS: PodSelector = { requirements: [], namespaces: [] };

interface Narrowing {
  matchLabelKeys?: string[];
  mismatchLabelKeys?: string[];
}

/** A label selector, narrowed by the owner's own labels as the API server narrows it when it stores a pod. */
export function selectorRequirements(selector: LabelSelector, narrowing: Narrowing, own?: Labels): Requirement[] {
  const requirements = [...requirementsOfLabels(selector.matchLabels), ...(selector.matchExpressions ?? [])];
  const narrow = (keys: string[] | undefined, operator: 'In' | 'NotIn'): void => {
    for (const key of keys ?? []) {
      const value = labelValue(own, key);
      const merged = requirements.some(
        (known) => known.key === key && known.operator === operator && String(known.values) === value,
      );
      if (value !== undefined && !merged) requirements.push({ key, operator, values: [value] });
    }
  };
  narrow(narrowing.matchLabelKeys, 'In');
  narrow(narrowing.mismatchLabelKeys, 'NotIn');
  return requirements;
}

/** The pods that both select. */
export function intersect(a: PodSelector, b: PodSelector): PodSelector {
  return {
    requirements: [...a.requirements, ...b.requirements],
    namespaces: a.namespaces?.filter((name) => b.namespaces?.includes(name) ?? true) ?? b.namespaces,
  };
}

export function selectsPod({ requirements, namespaces, liveOnly }: PodSelector, pod: Pod): boolean {
  if (liveOnly && isDeleting(pod)) return false;
  return (namespaces?.includes(namespaceOf(pod)) ?? true) && meetsAll(requirements, pod.metadata.labels);
}

export function describePods({ requirements }: PodSelector): string {
  return requirements.length > 0 ? `pods with ${requirements.map(formatRequirement).join(', ')}` : 'any pods';
}

const EVERY_NAMESPACE = '*';

/** The entries of one namespace. */
interface NamespaceIndex<T> {
  byLabel: Map<string, Map<string, T[]>>;
  /** Selectors with no `In`, which must be tried on every pod. */
  unindexed: T[];
}

/** Finds the entries that select a pod, without trying them all. */
export class SelectorIndex<T extends { selector: PodSelector }> {
  readonly #byNamespace = new Map<string, NamespaceIndex<T>>();

  add(entry: T): void {
    const { requirements, namespaces = [EVERY_NAMESPACE] } = entry.selector;
    for (const namespace of new Set(namespaces)) {
      const index = getOrCreate(
        this.#byNamespace,
        namespace,
        (): NamespaceIndex<T> => ({ byLabel: new Map(), unindexed: [] }),
      );
      const rarest = rarestLabel(index, requirements);
      if (!rarest) {
        index.unindexed.push(entry);
        continue;
      }
      const byValue = getOrCreate(index.byLabel, rarest.key, () => new Map<string, T[]>());
      for (const value of new Set(rarest.values)) getOrCreate(byValue, value, (): T[] => []).push(entry);
    }
  }

  selecting(pod: Pod): T[] {
    const found: T[] = [];
    if (this.#byNamespace.size === 0) return found;
    this.#search(namespaceOf(pod), pod, found);
    this.#search(EVERY_NAMESPACE, pod, found);
    return found;
  }

  #search(namespace: string, pod: Pod, found: T[]): void {
    const index = this.#byNamespace.get(namespace);
    if (!index) return;
    const { labels } = pod.metadata;
    for (const entry of index.unindexed) if (selectsPod(entry.selector, pod)) found.push(entry);
    for (const [key, byValue] of index.byLabel) {
      const value = labelValue(labels, key);
      const entries = value !== undefined && byValue.get(value);
      if (entries) for (const entry of entries) if (selectsPod(entry.selector, pod)) found.push(entry);
    }
  }
}

/** The `In` under which the fewest entries are listed, so that a label which all workloads share does not collect them all. */
function rarestLabel<T>({ byLabel }: NamespaceIndex<T>, requirements: readonly Requirement[]): Requirement | undefined {
  let rarest: Requirement | undefined;
  let fewest = Number.POSITIVE_INFINITY;
  for (const requirement of requirements) {
    if (requirement.operator !== 'In') continue;
    const byValue = byLabel.get(requirement.key);
    const listed = sumBy(requirement.values ?? [], (value) => byValue?.get(value)?.length ?? 0);
    if (listed >= fewest) continue;
    rarest = requirement;
    fewest = listed;
  }
  return rarest;
}
