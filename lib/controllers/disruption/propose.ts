import type { MoveRecord, NodeClaim, NodeClaimStatus } from '../../model/api/node-claim.ts';
import { isDeleting } from '../../model/objects/meta.ts';
import { indexBy } from '../../model/values/collections.ts';
import { timestamp } from '../../model/values/duration.ts';
import { messageOf } from '../../model/values/errors.ts';
import { isSameJson } from '../../model/values/json.ts';
import { isForced, type Move } from '../../planning/disruption/move.ts';
import { removeWithRetry } from '../nodeclaim/leave.ts';
import { dueHint } from '../nodeclaim/step.ts';
import type { Patch } from '../ports/cluster.ts';
import type { Context } from '../ports/index.ts';
import { type Basis, commitClaims, reportUncommitted } from '../provisioning/commit.ts';
import { doEach, tryEach } from '../shared/concurrency.ts';
import { type EventInput, recordEvents } from '../shared/events.ts';
import { LeaseLostError } from '../shared/lease.ts';
import { retryOnConflict, withCondition, writeStatus } from '../shared/writes.ts';
import { destinationsFrom } from './destinations.ts';
import type { DisruptionPass } from './holder.ts';
import { LATE_BINDING_MS, taint } from './taint.ts';

interface ProposedMove {
  id: string;
  move: Move;
  claims: NodeClaim[];
}

/**
 * Records moves on their claims, taints their nodes, looks again, and commits their replacements. A move that does not
 * get that far stays `Proposed`, which calls it off: the result says why, by the move's id.
 */
export async function beginMoves(
  pass: DisruptionPass,
  basis: Basis,
  moves: readonly Move[],
): Promise<Map<string, string>> {
  const { context, lease, view } = pass;
  const causes = new Map<string, string>();
  const byName = indexBy(basis.snapshot.claims, ({ metadata }) => metadata.name);
  const planned = moves.map((move) => ({
    id: context.newId().slice(0, 12),
    move,
    claims: move.claims.flatMap((name) => byName.get(name) ?? []),
  }));
  const attempt = async (proposals: ProposedMove[], work: (proposal: ProposedMove) => Promise<string | undefined>) => {
    const failures = await tryEach(proposals, async (proposal) => {
      const cause = await work(proposal);
      if (cause) causes.set(proposal.id, cause);
    });
    for (const { item, error } of failures) {
      if (error instanceof LeaseLostError) throw error;
      context.log.warn('Could not begin a move', { move: item.id, nodes: item.move.nodes, cause: messageOf(error) });
      causes.set(item.id, `It could not be begun: ${messageOf(error)}`);
    }
  };

  await lease.confirm();
  await attempt(planned, (proposal) => (isForced(proposal.move.reason) ? force : propose)(context, proposal));
  const tainted = planned.filter(({ id, move }) => !isForced(move.reason) && !causes.has(id));
  if (tainted.length === 0) return causes;
  await context.clock.sleep(LATE_BINDING_MS);
  // A move that buys nothing gets its second look with the simulation that comes next.
  const again = tainted.some(({ move }) => move.replacements.length > 0) ? await view.read() : undefined;
  await attempt(tainted, async (proposal) => {
    const veto = proposal.move.replacements.length > 0 ? again?.checks.guard(proposal.move) : undefined;
    return veto?.message ?? replace(pass, basis, proposal);
  });
  return causes;
}

async function force(context: Context, { move: { reason, message }, claims }: ProposedMove): Promise<undefined> {
  await doEach(claims, async (claim) => {
    await removeWithRetry(context, claim, { reason, message });
    await context.hints.requeue(dueHint('terminate', claim), 0);
  });
}

async function propose(context: Context, proposal: ProposedMove): Promise<undefined> {
  const { id, move } = proposal;
  const { reason, message, savingPerHour } = move;
  const now = context.clock.now();
  const since = timestamp(now);
  const record: MoveRecord = {
    id,
    reason,
    message,
    stage: 'Proposed',
    since,
    claims: move.claims,
    replacements: [],
    savingPerHour,
  };
  proposal.claims = await Promise.all(
    proposal.claims.map((claim) =>
      writeAfresh(context, claim, (latest) => ({
        move: record,
        conditions: withCondition(latest, { type: 'Disruptable', status: 'True', reason, message }, now),
      })),
    ),
  );
  await doEach(proposal.claims, (claim) => taint(context, claim));
}

async function replace(
  { context, lease }: DisruptionPass,
  basis: Basis,
  proposal: ProposedMove,
): Promise<string | undefined> {
  const { id, move, claims } = proposal;
  const replaces = { move: id, claims: move.claims };
  const { committed, failures } = await commitClaims(context, lease, basis, move.replacements, { replaces });
  await reportUncommitted(context, basis, failures);
  if (failures[0]) return `A replacement could not be recorded: ${messageOf(failures[0].error)}`;

  const assignments = new Map(
    committed.flatMap(({ metadata, status }) => status.plannedPods?.map((pod) => [pod, metadata.name] as const) ?? []),
  );
  const destinations = move.destinations.map((each) => ({ ...each, to: assignments.get(each.pod) ?? each.to }));
  const replacements = committed.map(({ metadata }) => metadata.name).sort();
  const stage = { stage: 'Replacing', since: timestamp(context.clock.now()), replacements } as const;
  await doEach(claims, (claim) =>
    writeAfresh(context, claim, () => ({
      move: { ...stage, destinations: destinationsFrom(claim, destinations, committed) },
    })),
  );
  await report(context, proposal, replacements);
  // Should this fail, the sweep finds the claims overdue.
  await tryEach(committed, (claim) => context.hints.requeue(dueHint('provision', claim), 0));
  return undefined;
}

/** Steering and earlier searches write to claims without the Lease. Only a deletion or another move is in the way. */
function writeAfresh(
  { cluster }: Context,
  claim: NodeClaim,
  change: (latest: NodeClaim) => Patch<NodeClaimStatus>,
): Promise<NodeClaim> {
  return retryOnConflict(async (isRetry) => {
    const latest = isRetry ? await cluster.get('NodeClaim', claim.metadata) : claim;
    if (!latest || isDeleting(latest) || !isSameJson(latest.status.move ?? null, claim.status.move ?? null)) {
      throw new Error(`nodeclaim/${claim.metadata.name} was deleted or moved meanwhile`);
    }
    return writeStatus(cluster, latest, change(latest));
  });
}

async function report(context: Context, { id, move, claims }: ProposedMove, replacements: string[]): Promise<void> {
  const { reason, nodes, evictions, savingPerHour } = move;
  context.log.info('Began a move', {
    move: id,
    reason,
    nodes,
    replacements,
    evictions,
    savingPerHour,
    cause: move.message,
  });
  if (replacements.length === 0) return;
  const message = `${move.message} It drains once ${replacements.map((name) => `nodeclaim/${name}`).join(', ')} can take its pods.`;
  await recordEvents(
    context,
    claims.map((object): EventInput => ({ kind: 'NodeClaim', object, type: 'Normal', reason: 'Replacing', message })),
  );
}
