import type { NodeClaim } from '../../model/api/node-claim.ts';
import type { Interruption } from '../../model/hints.ts';
import { messageOf } from '../../model/values/errors.ts';
import type { Context } from '../ports/index.ts';
import { recordEvents } from '../shared/events.ts';
import { rememberShortages } from '../shared/shortages.ts';
import { claimOfInstance } from './lookup.ts';
import { removeWithRetry } from './removal.ts';

/** Acts on a notification from EC2, and returns the claims to reconcile. An instance with no claim is somebody else's. */
export function interrupt(context: Context, { cause, instanceIds }: Interruption): Promise<(NodeClaim | undefined)[]> {
  return Promise.all(
    instanceIds.map(async (id) => {
      const claim = await claimOfInstance(context, id);
      return claim && respond(context, claim, cause);
    }),
  );
}

async function respond(
  context: Context,
  claim: NodeClaim,
  cause: Interruption['cause'],
): Promise<NodeClaim | undefined> {
  switch (cause) {
    case 'SpotInterruption': {
      const { instanceType, zone } = claim.status.instance ?? {};
      if (instanceType) {
        // A message that fails comes again with most of the two minutes gone, so this must not hold up the drain.
        await rememberShortages(context, [
          { cause: 'Interrupted', code: cause, instanceType, zone, capacityType: 'spot' },
        ]).catch((error: unknown) =>
          context.log.warn('Could not remember an interrupted pool', { instanceType, zone, cause: messageOf(error) }),
        );
      }
      return removeWithRetry(context, claim, {
        reason: cause,
        message: 'EC2 takes this spot instance back in two minutes.',
        isUrgent: true,
      });
    }
    case 'ScheduledMaintenance':
      return removeWithRetry(context, claim, {
        reason: cause,
        message: 'AWS has scheduled maintenance on this instance.',
      });
    case 'Rebalance': {
      const message = 'EC2 says that this spot instance is at a raised risk of interruption.';
      const reason = 'SpotRebalanceRecommendation';
      await recordEvents(context, [{ kind: 'NodeClaim', object: claim, type: 'Normal', reason, message }]);
      return undefined;
    }
    case 'StateChange':
      // These come late and out of order, so reconciling asks EC2 for the state itself.
      return claim;
  }
}
