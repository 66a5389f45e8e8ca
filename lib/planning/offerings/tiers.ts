import { groupBy } from '../../model/values/collections.ts';
import type { Priorities } from '../expanders/priorities.ts';
import { groupId, type NodeGroup, type Pool } from './node-offering.ts';

const descending = (a: number, b: number): number => (a > b ? -1 : 1);

/** Sets each group's tier by its provisioner's weight, then by its priority, and returns how many tiers there are. */
export function assignTiers(
  pools: readonly Pool[],
  groups: readonly NodeGroup[],
  priorities: Priorities | undefined,
): number {
  if (!priorities && new Set(pools.map(({ provisioner }) => provisioner.spec.weight)).size === 1) return 1;
  const priorityOf = (group: NodeGroup): number => priorities?.priorityOf(groupId(group)) ?? -Infinity;
  const tiers = ranked(groups, ({ pool }) => pool.provisioner.spec.weight).flatMap((equallyHeavy) =>
    priorities ? ranked(equallyHeavy, priorityOf) : [equallyHeavy],
  );
  tiers.slice(1).forEach((members, index) => {
    for (const group of members) group.tier = index + 1;
  });
  return tiers.length;
}

function ranked(groups: readonly NodeGroup[], scoreOf: (group: NodeGroup) => number): NodeGroup[][] {
  return [...groupBy(groups, scoreOf)].sort(([a], [b]) => descending(a, b)).map(([, members]) => members);
}
