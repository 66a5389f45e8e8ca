import { allows, type Requirement } from '../../model/requirements.ts';
import type { NodeRules } from '../../scheduling/node-rules.ts';
import { labelReader, type Offering } from './node-offering.ts';

export type GroupTest = (group: Offering) => boolean;

/** Judges each value once. Thousands of offerings have only a few between them. */
export function verdicts(requirement: Requirement): (value: string | undefined) => boolean {
  const known = new Map<string | undefined, boolean>();
  return (value) => {
    let verdict = known.get(value);
    if (verdict === undefined) {
      verdict = allows(requirement, value);
      known.set(value, verdict);
    }
    return verdict;
  };
}

export function meeting(requirement: Requirement): GroupTest {
  const labelOf = labelReader(requirement.key);
  const isAllowed = verdicts(requirement);
  return (group) => isAllowed(labelOf(group));
}

/** Whether a group's labels meet every selection, each by any one of its terms. */
export function selecting(selections: NodeRules['selections']): GroupTest {
  return allOf(selections.map(({ terms }) => anyOf(terms.map((term) => allOf(term.map(meeting))))));
}

function allOf(tests: readonly GroupTest[]): GroupTest {
  return (tests.length === 1 && tests[0]) || ((group) => tests.every((test) => test(group)));
}

function anyOf(tests: readonly GroupTest[]): GroupTest {
  return (tests.length === 1 && tests[0]) || ((group) => tests.some((test) => test(group)));
}
