import { keyOf } from '../../model/objects/meta.ts';
import { isPaused } from '../../model/pause.ts';
import { messageOf } from '../../model/values/errors.ts';
import {
  DELETION_COST,
  deletionCostChanges,
  OWN_DELETION_COST,
} from '../../planning/disruption/rules/deletion-costs.ts';
import type { PlanningInput } from '../../planning/input.ts';
import type { Context } from '../ports/index.ts';
import { tryEach } from '../shared/concurrency.ts';
import { isNearDeadline } from '../shared/deadline.ts';
import { ignoreConflict, preconditionsOf } from '../shared/writes.ts';

/** Each write is seen by everything that watches pods, so a large cluster gets its costs over many searches. */
const MOST_WRITES = 500;

/** Tells ReplicaSets which pods to delete first when they scale down. It only saves evictions, so a failure stops nothing. */
export async function writeDeletionCosts(context: Context, input: PlanningInput): Promise<void> {
  const { cluster, log } = context;
  const paused = input.snapshot.provisioners.filter((provisioner) => isPaused(provisioner, 'disruption'));
  if (paused.length > 0) return;
  const [failure] = await tryEach(deletionCostChanges(input).slice(0, MOST_WRITES), async ({ pod, cost = null }) => {
    if (isNearDeadline(context)) return;
    // With the preconditions, a cost that the user has set since the pod was read is not overwritten.
    const annotations = { [DELETION_COST]: cost, [OWN_DELETION_COST]: cost };
    await ignoreConflict(cluster.patch('Pod', pod.metadata, { metadata: { ...preconditionsOf(pod), annotations } }));
  });
  if (!failure) return;
  log.warn("Could not set a pod's deletion cost", { pod: keyOf(failure.item.pod), cause: messageOf(failure.error) });
}
