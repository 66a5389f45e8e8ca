import type { Labels } from '../../model/objects/meta.ts';
import { allows, type Requirement } from '../../model/requirements.ts';
import { groupBy } from '../../model/values/collections.ts';

/** What the waiting pods ask of labels. */
export interface RequestedLabels {
  /** Each term of each node selector, node affinity and preference. */
  terms: readonly (readonly Requirement[])[];
  /** Those of DaemonSets. They get no value made for them, but they make one value cheaper than another. */
  daemonTerms?: readonly (readonly Requirement[])[];
  topologyKeys: ReadonlySet<string>;
}

/** `undefined` leaves the label off. */
type Value = string | undefined;
type Choices = ReadonlyMap<string, readonly Value[]>;

/** Up to here every combination is on offer, so that pods which ask for different keys can share a node. */
const MOST_COMBINATIONS = 32;

/** Where a requirement such as `Exists` names no value and some pod names none that it would take. */
const FALLBACK_VALUE = 'true';

/**
 * The ways in which a provisioner may set the labels that are its own to choose. Only values that some pod can tell
 * apart are kept. None is left if the requirements contradict each other.
 */
export function customLabelSets(requirements: readonly Requirement[], requestedLabels: RequestedLabels): Labels[] {
  const choices = new Map<string, readonly Value[]>();
  for (const [key, own] of groupBy(requirements, ({ key }) => key))
    choices.set(key, valuesFor(key, own, requestedLabels));
  const count = [...choices.values()].reduce((product, { length }) => product * length, 1);
  if (count <= MOST_COMBINATIONS) return combinations(choices);

  const sets = [[], ...requestedLabels.terms].flatMap((term) =>
    combinations(firstMeeting(term, choices, requestedLabels)),
  );
  const distinct = new Map(sets.map((labels) => [JSON.stringify(labels), labels]));
  return [...distinct].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, labels]) => labels);
}

function valuesFor(key: string, own: readonly Requirement[], requestedLabels: RequestedLabels): Value[] {
  const { terms, daemonTerms = [], topologyKeys } = requestedLabels;
  const isOnKey = (requirement: Requirement): boolean => requirement.key === key;
  const asked = terms.flatMap((term) => term.filter(isOnKey));
  const named = [undefined, ...own.flatMap(examplesOf), ...asked.flatMap(examplesOf).sort()];
  const isAllowed = (value: Value): boolean => own.every((requirement) => allows(requirement, value));
  const values = [...new Set(named)].filter(isAllowed);
  const isServed = (requirement: Requirement): boolean => values.some((value) => allows(requirement, value));
  const needsFallback =
    !values.some((value) => value !== undefined) ||
    asked.some((requirement) => !isServed(requirement) && allows(requirement, FALLBACK_VALUE));
  if (needsFallback && isAllowed(FALLBACK_VALUE)) values.push(FALLBACK_VALUE);
  if (topologyKeys.has(key)) return values;
  const tests = [...asked, ...daemonTerms.flatMap((term) => term.filter(isOnKey))];
  const byVerdict = groupBy(values, (value) => tests.map((requirement) => Number(allows(requirement, value))).join(''));
  return [...byVerdict.values()].map(([first]) => first);
}

function examplesOf({ operator, values = [] }: Requirement): readonly string[] {
  if (operator === 'In' || operator === 'Gte' || operator === 'Lte') return values;
  if (operator !== 'Gt' && operator !== 'Lt') return [];
  const next = Number(values[0]) + (operator === 'Gt' ? 1 : -1);
  return Number.isSafeInteger(next) && next >= 0 ? [String(next)] : [];
}

function firstMeeting(term: readonly Requirement[], choices: Choices, { topologyKeys }: RequestedLabels): Choices {
  return new Map(
    [...choices].map(([key, values]) => {
      const met = values.filter((value) =>
        term.every((requirement) => requirement.key !== key || allows(requirement, value)),
      );
      return [key, topologyKeys.has(key) ? met : met.slice(0, 1)];
    }),
  );
}

function combinations(choices: Choices): Labels[] {
  let sets: Labels[] = [{}];
  for (const [key, values] of choices) {
    sets = sets.flatMap((labels) =>
      values.map((value) => (value === undefined ? labels : { ...labels, [key]: value })),
    );
  }
  return sets;
}
