import type { NodeClaim } from '../../model/api/node-claim.ts';
import { isDeleting } from '../../model/objects/meta.ts';
import { isAsleep } from '../../model/sleep.ts';
import { MINUTE, SECOND } from '../../model/values/duration.ts';
import { messageOf } from '../../model/values/errors.ts';
import { ageMs, pollDelayMs } from '../nodeclaim/next-step.ts';
import type { Context } from '../ports/index.ts';
import { doEach, tryEach } from '../shared/concurrency.ts';
import { isNearDeadline } from '../shared/deadline.ts';
import { LeaseLostError } from '../shared/lease.ts';
import { readPauseState } from '../shared/settings.ts';
import { listAll } from '../shared/snapshot.ts';
import { ignoreConflict, isConflict, writeStatus } from '../shared/writes.ts';
import { proceed } from './execute.ts';
import type { DisruptionPass } from './holder.ts';
import { type ActiveMove, activeMoves, finishedReplacements, leavingNodes, nextMoveStep } from './moves.ts';
import { callOff } from './roll-back.ts';
import { surgePodsReady } from './surge.ts';

const CHECK_MARGIN_MS = MINUTE / 2;

/** What is left to do after a round of steps. */
export interface Backlog {
  /** The soonest that a move which waits for something without a hint of its own should be looked at. */
  waitsMs: number[];
  errors: unknown[];
}

/**
 * Takes the next step of every move. The whole cluster is read only if one of them is ready to go on. `causes` say why
 * moves that this very invocation proposed got no further.
 */
export async function advanceMoves(
  pass: DisruptionPass,
  backlog: Backlog,
  causes: ReadonlyMap<string, string> = new Map(),
): Promise<void> {
  const { context, view } = pass;
  const claims = await listAll(context, 'NodeClaim');
  await settle(context, claims);
  const leaving = leavingNodes(claims);
  const ready = new Set<string>();
  const attempt = async (moves: ActiveMove[], work: (move: ActiveMove) => Promise<void>): Promise<void> => {
    for (const { item, error } of await tryEach(moves, work)) {
      if (error instanceof LeaseLostError) throw error;
      if (isConflict(error)) backlog.waitsMs.push(SECOND);
      else {
        context.log.error('Could not advance a move', { move: item.record.id, cause: messageOf(error) });
        backlog.errors.push(error);
      }
    }
  };

  await attempt(activeMoves(claims), async (move) => {
    const { id, stage, since } = move.record;
    const step = nextMoveStep(move, context.clock.now());
    const cause = causes.get(id) ?? (step.action === 'CallOff' ? step.cause : await stopOf(context, move));
    if (cause) return callOff(context, move, cause);
    if (step.action === 'Wait') return;
    if (stage !== 'Surging' || (await surgePodsReady(context, id, leaving))) ready.add(id);
    else backlog.waitsMs.push(pollDelayMs(ageMs(since, context.clock.now())));
  });
  if (ready.size === 0) return;

  const reading = await view.read();
  const moves = activeMoves(reading.snapshot.claims).filter(({ record }) => ready.has(record.id));
  await attempt(moves, async (move) => {
    const isDue = nextMoveStep(move, context.clock.now()).action === 'Check';
    const waitMs = isDue && !isNearDeadline(context, CHECK_MARGIN_MS) ? await proceed(pass, reading, move) : SECOND;
    if (waitMs !== undefined) backlog.waitsMs.push(waitMs);
  });
}

/** What ends a move at once, without waiting for its replacements. */
async function stopOf({ cluster, clock }: Context, { leaving: [claim] }: ActiveMove): Promise<string | undefined> {
  const { paused, provisioner } = await readPauseState(cluster, claim.spec.provisioner, 'disruption');
  if (paused) return 'Disruption was paused.';
  if (!provisioner || isDeleting(provisioner)) return 'Its provisioner was deleted.';
  return isAsleep(provisioner, clock.now()) ? 'Its provisioner fell asleep.' : undefined;
}

/** Once its move is over, a replacement is a node like any other. */
function settle({ cluster }: Context, claims: readonly NodeClaim[]): Promise<void> {
  return doEach(finishedReplacements(claims), (claim) =>
    ignoreConflict(writeStatus(cluster, claim, { replaces: null })),
  );
}
