import { tolerates } from '../../model/taints.ts';
import { CORDON_TAINT } from '../../model/values/names.ts';
import type { Predicate } from './predicate.ts';

export const unschedulable: Predicate = {
  name: 'NodeUnschedulable',
  concerns: ({ nodeRules }) => !tolerates(nodeRules.tolerations, CORDON_TAINT),
  objection: (_, { facts }) => (facts.unschedulable ? () => 'the node is cordoned' : undefined),
};
