import { describeUnmet, meetsSelection, type NodeSelection } from '../node-rules.ts';
import type { Predicate } from './predicate.ts';

const isOwn = ({ source }: NodeSelection): boolean => source !== 'volume';

/** The node selector and node affinity. */
export const nodeAffinity: Predicate = {
  name: 'NodeAffinity',
  concerns: ({ nodeRules }) => nodeRules.selections.some(isOwn),
  objection({ nodeRules }, { facts }) {
    const unmet = nodeRules.selections.find((selection) => isOwn(selection) && !meetsSelection(selection, facts));
    return unmet && (() => describeUnmet(unmet, facts));
  },
};
