import type { Snapshot } from '../../model/snapshot.ts';
import { indexBy } from '../../model/values/collections.ts';
import { durationMs } from '../../model/values/duration.ts';
import type { BlockedNode } from '../../planning/disruption/move.ts';
import { planDisruption } from '../../planning/disruption/plan-disruption.ts';
import { planningInput } from '../../planning/input.ts';
import { advanceMoves, type Backlog } from './advance-moves.ts';
import { beginMoves } from './begin.ts';
import type { Holder } from './holder.ts';
import { mend } from './mend.ts';
import { withStillness } from './standing.ts';

export interface Search {
  /** As it was read, and as the plan saw it. */
  stored: Snapshot;
  seen: Snapshot;
  blocked: BlockedNode[];
}

/** Plans moves, and takes each as far as it can go at once. */
export async function search(holder: Holder, backlog: Backlog): Promise<Search> {
  const { context, lease, view } = holder;
  let reading = await view.read();
  if (await mend(context, reading.snapshot)) reading = await view.read();
  const seen = withStillness(reading.snapshot);
  // Planning keeps the Lease from being renewed, so it starts with a whole term.
  await lease.confirm();
  const { moves, blocked, warnings } = planDisruption(planningInput(seen, reading.catalog, reading.settings));
  context.log.debug('Searched for moves', { moves: moves.length, blocked: blocked.length, warnings });
  if (moves.length > 0) await advanceMoves(holder, backlog, await beginMoves(holder, reading, moves));
  return { stored: reading.snapshot, seen, blocked };
}

/** The shortest `consolidateAfter` that a node is waiting out. */
export function shortestStillnessMs({ seen, blocked }: Search): number {
  const claims = indexBy(seen.claims, ({ metadata }): string | undefined => metadata.name);
  const waiting = blocked.filter(({ code }) => code === 'ConsolidateAfter');
  const names = new Set(waiting.map(({ claim }) => claims.get(claim)?.spec.provisioner));
  const waits = seen.provisioners
    .filter(({ metadata }) => names.has(metadata.name))
    .map(({ spec }) => spec.disruption.consolidateAfter);
  return Math.min(...waits.filter((wait) => wait !== 'Never').map(durationMs));
}
