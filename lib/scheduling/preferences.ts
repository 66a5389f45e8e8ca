import type { PodAffinityTerm, PodSpec, SpreadConstraint } from '../model/objects/pod.ts';
import type { NodeSelectorTerm } from '../model/objects/selectors.ts';
import { formatRequirement, requirementsOfTerm } from './node-rules.ts';
import { describePods, selectorRequirements } from './pod-selectors.ts';

type Weighted =
  | { kind: 'nodeAffinity'; weight: number; term: NodeSelectorTerm }
  | { kind: 'podAffinity' | 'podAntiAffinity'; weight: number; term: PodAffinityTerm };

/** Something that a pod would like, but can run without. */
export type Preference = Weighted | { kind: 'spread'; constraint: SpreadConstraint };

/** One step on the way from all that a pod would like to only what it needs. */
export interface Relaxation {
  /** To be treated as required. */
  kept: readonly Preference[];
  avoidsSoftTaints: boolean;
  /** All that this step does without, in words. */
  givenUp: readonly string[];
}

/** Only so many of the heaviest preferences get a second chance, since each one doubles the steps. */
const MOST_RECONSIDERED = 4;

/** A pod's preferences in the order in which they are given up: least weight first, then the spreads from the last. */
export function preferencesOf({ affinity, topologySpreadConstraints = [] }: PodSpec): Preference[] {
  const weighted: Weighted[] = [];
  for (const { weight, preference } of affinity?.nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? []) {
    if (requirementsOfTerm(preference).length > 0) weighted.push({ kind: 'nodeAffinity', weight, term: preference });
  }
  for (const kind of ['podAffinity', 'podAntiAffinity'] as const) {
    for (const { weight, podAffinityTerm } of affinity?.[kind]?.preferredDuringSchedulingIgnoredDuringExecution ?? []) {
      weighted.push({ kind, weight, term: podAffinityTerm });
    }
  }
  const spreads = topologySpreadConstraints
    .filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'ScheduleAnyway')
    .map((constraint): Preference => ({ kind: 'spread', constraint }));
  return [...weighted.reverse().sort((a, b) => a.weight - b.weight), ...spreads.reverse()];
}

/**
 * The steps by which a pod gives up its preferences. The first keeps every preference, and the last none, so a preference never strands a pod. Once
 * one is given up, the lighter ones get another chance, for they may not have been what stood in the way.
 */
export function relaxations(spec: PodSpec, softTaintsExist: boolean): Relaxation[] {
  const preferences = preferencesOf(spec);
  const steps = selectionsOf(preferences).map((kept) => ({
    kept,
    avoidsSoftTaints: softTaintsExist,
    givenUp: preferences.filter((preference) => !kept.includes(preference)).map(describe),
  }));
  if (!softTaintsExist) return steps;
  const tolerant = steps.map(({ kept, givenUp }) => ({
    kept,
    avoidsSoftTaints: false,
    givenUp: [...givenUp, 'avoiding PreferNoSchedule taints'],
  }));
  return [...steps, ...tolerant];
}

/** The subsets to try, the one that keeps the heaviest first. `preferences` start with the lightest. */
function selectionsOf(preferences: readonly Preference[]): (readonly Preference[])[] {
  const [lightest, ...heavier] = preferences;
  if (!lightest) return [[]];
  if (preferences.length > MOST_RECONSIDERED) return [preferences, ...selectionsOf(heavier)];
  return selectionsOf(heavier).flatMap((kept) => [[lightest, ...kept], kept]);
}

function describe(preference: Preference): string {
  if (preference.kind === 'spread') return `the ScheduleAnyway spread over ${preference.constraint.topologyKey}`;
  const weight = `(weight ${preference.weight})`;
  if (preference.kind === 'nodeAffinity') {
    return `the preference for ${requirementsOfTerm(preference.term).map(formatRequirement).join(', ')} ${weight}`;
  }
  const { labelSelector = {}, topologyKey } = preference.term;
  const pods = describePods({ requirements: selectorRequirements(labelSelector, {}) });
  const kind = preference.kind === 'podAffinity' ? 'affinity' : 'anti-affinity';
  return `the preferred ${kind} to ${pods} on ${topologyKey} ${weight}`;
}
