import type { MoveRecord, NodeClaim } from '../../model/api/node-claim.ts';
import { isDeleting } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { groupBy } from '../../model/values/collections.ts';
import type { Destination } from '../../planning/disruption/rules/move.ts';

/** A move as its claims record it. It is stored nowhere else, so any invocation can continue it. */
export interface ActiveMove {
  record: MoveRecord;
  /** Those of its claims that are not yet deleted. */
  leaving: [NodeClaim, ...NodeClaim[]];
  /** Those of an earlier turn, until their instances are terminated. */
  draining: NodeClaim[];
  /** The claims that were bought for it and still exist. */
  replacements: NodeClaim[];
}

/** The claims of one move are at different stages when they take turns, and after a crash. The first of these counts. */
const PRECEDENCE: readonly MoveRecord['stage'][] = ['CalledOff', 'Proposed', 'Surging', 'Replacing', 'Draining'];

export function activeMoves(claims: readonly NodeClaim[]): ActiveMove[] {
  const replacements = groupBy(claims, ({ status }) => status.replaces?.move);
  const deleted = claims.filter((claim) => isDeleting(claim) && !claim.status.terminatedAt);
  const draining = groupBy(deleted, ({ status }) => status.move?.id);
  const members = claims.flatMap((claim) =>
    claim.status.move && !isDeleting(claim) ? { claim, record: claim.status.move } : [],
  );
  return [...groupBy(members, ({ record }) => record.id)].map(([id, group]) => {
    const [first, ...others] = group.sort((a, b) => rankOf(a.record) - rankOf(b.record));
    const leaving: ActiveMove['leaving'] = [first.claim, ...others.map(({ claim }) => claim)];
    return {
      record: first.record,
      leaving,
      draining: draining.get(id) ?? [],
      replacements: replacements.get(id) ?? [],
    };
  });
}

/** The names of the nodes that are in a move, or draining. */
export function leavingNodes(claims: readonly NodeClaim[]): Set<string> {
  const leaving = claims.filter((claim) => claim.status.move || isDeleting(claim));
  return new Set(leaving.flatMap(({ status }) => status.nodeName ?? []));
}

export function isOnAny({ spec }: Pod, nodeNames: ReadonlySet<string>): boolean {
  return spec.nodeName !== undefined && nodeNames.has(spec.nodeName);
}

/** The replacements whose move is over, because no claim that records it is left. */
export function finishedReplacements(claims: readonly NodeClaim[]): NodeClaim[] {
  const recorded = new Set(claims.map(({ status }) => status.move?.id));
  return claims.filter(({ status }) => status.replaces && !recorded.has(status.replaces.move));
}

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

function rankOf({ stage }: MoveRecord): number {
  return PRECEDENCE.indexOf(stage);
}
