import type { Snapshot } from '../../model/snapshot.ts';
import { indexBy } from '../../model/values/collections.ts';
import { durationMs } from '../../model/values/duration.ts';
import type { BlockedNode } from '../../planning/disruption/move.ts';
import { planDisruption } from '../../planning/disruption/plan-disruption.ts';
import { planningInput } from '../../planning/input.ts';
import { advanceMoves, type Backlog } from './advance-moves.ts';
import { withLastPodEventTime } from './blockers.ts';
import { cleanUpStaleDisruptions } from './clean-up.ts';
import type { DisruptionPass } from './holder.ts';
import { beginMoves } from './propose.ts';

export interface SearchResult {
  /** As it was read, and as the plan saw it. */
  stored: Snapshot;
  seen: Snapshot;
  blocked: BlockedNode[];
}

/** Plans moves, and takes each as far as it can go at once. */
export async function search(pass: DisruptionPass, backlog: Backlog): Promise<SearchResult> {
  const { context, lease, view } = pass;
  let reading = await view.read();
  if (await cleanUpStaleDisruptions(context, reading.snapshot)) reading = await view.read();
  const seen = withLastPodEventTime(reading.snapshot);
  // Planning keeps the Lease from being renewed, so it starts with a whole term.
  await lease.confirm();
  const { moves, blocked, warnings } = planDisruption(planningInput(seen, reading.catalog, reading.settings));
  context.log.debug('Searched for moves', { moves: moves.length, blocked: blocked.length, warnings });
  if (moves.length > 0) await advanceMoves(pass, backlog, await beginMoves(pass, reading, moves));
  return { stored: reading.snapshot, seen, blocked };
}

/** The shortest `consolidateAfter` that a node is waiting out. */
export function shortestConsolidateAfterMs({ seen, blocked }: SearchResult): number {
  const claims = indexBy(seen.claims, ({ metadata }): string | undefined => metadata.name);
  const waiting = blocked.filter(({ code }) => code === 'ConsolidateAfter');
  const names = new Set(waiting.map(({ claim }) => claims.get(claim)?.spec.provisioner));
  const waits = seen.provisioners
    .filter(({ metadata }) => names.has(metadata.name))
    .map(({ spec }) => spec.disruption.consolidateAfter);
  return Math.min(...waits.filter((wait) => wait !== 'Never').map(durationMs));
}
