import type { Operator } from '../../../controllers/ports/operator.ts';
import { probeEvent } from '../../../controllers/shared/probe-event.ts';
import { storedProbes } from '../../../controllers/shared/probes.ts';
import { SECOND } from '../../../model/values/duration.ts';

/** Room for two cold starts, and for a busy `provision` to take the next message. */
export const PROBE_TIMEOUT_MS = 20 * SECOND;
const POLL_MS = 250;

/** Sets off the webhook with an Event about a pod that does not exist, and waits for `provision` to say that it came. */
export async function isDelivered(operator: Operator): Promise<boolean> {
  const { objects, clock } = operator;
  const id = operator.newId();
  const event = await objects.create(probeEvent(id, clock.now()));
  try {
    for (const deadline = clock.now() + PROBE_TIMEOUT_MS; clock.now() < deadline; ) {
      await clock.sleep(POLL_MS);
      if ((await storedProbes.read(operator))?.includes(id)) return true;
    }
    return false;
  } finally {
    // An Event that stays expires within the hour.
    await objects.delete(event).catch(() => undefined);
  }
}
