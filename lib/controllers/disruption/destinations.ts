import type { MoveRecord, NodeClaim } from '../../model/api/node-claim.ts';
import { groupBy } from '../../model/values/collections.ts';
import type { Destination } from '../../planning/disruption/move.ts';

/** What a claim keeps of a simulation: how many pods of each workload go from its node to each other node. */
export function destinationsFrom(
  { status }: NodeClaim,
  destinations: readonly Destination[],
  replacements: readonly NodeClaim[],
): MoveRecord['destinations'] {
  const bought = new Set(replacements.flatMap(({ metadata, status }) => [metadata.name, status.nodeName]));
  const own = destinations.filter(({ from }) => from === status.nodeName);
  return [...groupBy(own, ({ to, workload }) => `${to} ${workload}`).values()].map((same) => {
    const [{ to, workload }] = same;
    return { node: to, workload, pods: same.length, ...(bought.has(to) && { replacement: true }) };
  });
}
