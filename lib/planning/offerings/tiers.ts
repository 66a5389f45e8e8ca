import { groupBy } from '../../model/values/collections.ts';
import type { Priorities } from '../expanders/priorities.ts';
import { type NodeOffering, nodeGroupId, type ResolvedProvisioner } from './node-offering.ts';

const descending = (a: number, b: number): number => (a > b ? -1 : 1);

/** Sets each offering's tier by its provisioner's weight, then by its priority, and returns how many tiers there are. */
export function assignTiers(
  provisioners: readonly ResolvedProvisioner[],
  offerings: readonly NodeOffering[],
  priorities: Priorities | undefined,
): number {
  if (!priorities && new Set(provisioners.map((provisioner) => provisioner.spec.weight)).size === 1) return 1;
  const priorityOf = (offering: NodeOffering): number => priorities?.priorityOf(nodeGroupId(offering)) ?? -Infinity;
  const tiers = ranked(offerings, ({ provisioner }) => provisioner.spec.weight).flatMap((equallyHeavy) =>
    priorities ? ranked(equallyHeavy, priorityOf) : [equallyHeavy],
  );
  tiers.slice(1).forEach((members, index) => {
    for (const offering of members) offering.tier = index + 1;
  });
  return tiers.length;
}

function ranked(offerings: readonly NodeOffering[], scoreOf: (offering: NodeOffering) => number): NodeOffering[][] {
  return [...groupBy(offerings, scoreOf)].sort(([a], [b]) => descending(a, b)).map(([, members]) => members);
}
