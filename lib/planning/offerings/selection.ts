import { allows, type Requirement } from '../../model/requirements.ts';
import type { NodeRules } from '../../scheduling/node-rules.ts';
import { labelReader, type TypeAndPlacement } from './node-offering.ts';

export type OfferingTest = (offering: TypeAndPlacement) => boolean;

/** Judges each value once. Thousands of offerings have only a few between them. */
export function cachedTest(requirement: Requirement): (value: string | undefined) => boolean {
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

export function meetsRequirement(requirement: Requirement): OfferingTest {
  const labelOf = labelReader(requirement.key);
  const isAllowed = cachedTest(requirement);
  return (offering) => isAllowed(labelOf(offering));
}

/** Whether a group's labels meet every selection, each by any one of its terms. */
export function meetsSelections(selections: NodeRules['selections']): OfferingTest {
  return allOf(selections.map(({ terms }) => anyOf(terms.map((term) => allOf(term.map(meetsRequirement))))));
}

function allOf(tests: readonly OfferingTest[]): OfferingTest {
  return (tests.length === 1 && tests[0]) || ((offering) => tests.every((test) => test(offering)));
}

function anyOf(tests: readonly OfferingTest[]): OfferingTest {
  return (tests.length === 1 && tests[0]) || ((offering) => tests.some((test) => test(offering)));
}
