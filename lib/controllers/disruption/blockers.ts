import type { NodeClaim } from '../../model/api/node-claim.ts';
import { conditionOf, isDeleting } from '../../model/objects/meta.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { groupBy, indexBy } from '../../model/values/collections.ts';
import { timestamp } from '../../model/values/duration.ts';
import { messageOf } from '../../model/values/errors.ts';
import { isSameJson } from '../../model/values/json.ts';
import type { BlockedNode } from '../../planning/disruption/rules/move.ts';
import { podsDigestOf } from '../../planning/disruption/rules/pod-events.ts';
import type { ClaimEvent } from '../nodeclaim/claim-event.ts';
import { updateStatus } from '../nodeclaim/reconciler.ts';
import { statusAfter } from '../nodeclaim/state.ts';
import type { Context } from '../ports/index.ts';
import { tryEach } from '../shared/concurrency.ts';
import { isNearDeadline } from '../shared/deadline.ts';
import { recordEvents } from '../shared/events.ts';
import { ignoreConflict } from '../shared/writes.ts';

/* What a search records on the claims of the nodes that stay: when their pods last changed, and what blocks their disruption. */

/** The snapshot with the present time on each open claim whose pods have changed since the last search. */
export function withLastPodEventTime(snapshot: Snapshot): Snapshot {
  const podsByNode = groupBy(snapshot.pods, ({ spec }) => spec.nodeName);
  const podsChangedAt = timestamp(snapshot.now);
  const claims = snapshot.claims.map((claim) => {
    const { phase, nodeName } = claim.status;
    if (phase !== 'Open') return claim;
    const podsDigest = podsDigestOf(podsByNode.get(nodeName) ?? []);
    return podsDigest === claim.status.podsDigest
      ? claim
      : { ...claim, status: { ...claim.status, podsDigest, podsChangedAt } };
  });
  return { ...snapshot, claims };
}

/** Writes only what has changed. `stored` are the claims as they were read, and `seen` those of `withLastPodEventTime`. */
export async function recordBlockers(
  context: Context,
  stored: readonly NodeClaim[],
  seen: readonly NodeClaim[],
  blocked: readonly BlockedNode[],
): Promise<void> {
  const untouched = new Set(stored);
  const blockers = indexBy(blocked, ({ claim }) => claim);
  const [failure] = await tryEach(seen, async (claim) => {
    const blocker = blockers.get(claim.metadata.name);
    const { phase, move, podsDigest, podsChangedAt } = claim.status;
    if (phase !== 'Open' || move || isDeleting(claim) || isNearDeadline(context)) return;
    if (!blocker) {
      // A search that skips consolidation finds no blocker for most nodes.
      if (untouched.has(claim)) return;
      await ignoreConflict(updateStatus(context, claim, { type: 'PodsChanged', podsDigest, podsChangedAt }));
      return;
    }
    const event: ClaimEvent = { type: 'DisruptionBlocked', blocker, podsDigest, podsChangedAt };
    const { conditions } = statusAfter(claim, event, context.clock.now());
    const isRecorded = isSameJson([conditions, blocker.payback], [claim.status.conditions, claim.status.payback]);
    if (untouched.has(claim) && isRecorded) return;
    await ignoreConflict(updateStatus(context, claim, event));
    await reportBlocked(context, claim, blocker);
  });
  if (failure) context.log.warn('Could not say what keeps a node', { cause: messageOf(failure.error) });
}

/** Reports a node that is due to leave and cannot, once for each blocker. One that merely offers no saving is not reported. */
async function reportBlocked(
  context: Context,
  object: NodeClaim,
  { node, code, message, due }: BlockedNode,
): Promise<void> {
  if (!due || (conditionOf(object, due.reason) && conditionOf(object, 'Disruptable')?.reason === code)) return;
  context.log.info('Disruption is blocked', { node, claim: object.metadata.name, reason: due.reason, cause: message });
  const text = { reason: 'DisruptionBlocked', message: `${due.message} ${message}` };
  await recordEvents(context, [{ kind: 'NodeClaim', object, type: code === 'Budget' ? 'Normal' : 'Warning', ...text }]);
}
