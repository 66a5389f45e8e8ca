import type { NodeClaim } from '../../../model/api/node-claim.ts';
import type { SettingsSpec } from '../../../model/api/settings.ts';
import { keyOf } from '../../../model/objects/meta.ts';
import type { Node } from '../../../model/objects/node.ts';
import type { Pod } from '../../../model/objects/pod.ts';
import { hasHardSpread } from '../../../model/pods.ts';
import { SECOND } from '../../../model/values/duration.ts';
import { messageOf } from '../../../model/values/errors.ts';
import type { Context } from '../../ports/index.ts';
import { bindSpreadPods } from './bind.ts';
import { type Nominations, nominate, restoreNominations, waitingDaemons } from './nomination.ts';

/** How long nodes stay cordoned while the scheduler still clears nominations. */
const QUIET_WITHIN_MS = { alone: 2 * SECOND, group: 10 * SECOND };
/** The scheduler marks 50 pods a second, and the last node to join has made it try them all. */
const MS_PER_POD = 20;

/** A node that is ready and still cordoned, with the pods that wait for it. */
export interface Opening {
  claim: NodeClaim;
  node: Node;
  pods: Pod[];
}

/** Nominates or binds pods to their nodes, which are still cordoned and are to open straight afterwards. */
export async function steer(
  context: Context,
  openings: readonly Opening[],
  setting: Exclude<SettingsSpec['steering'], 'Off'>,
): Promise<void> {
  const pods = openings.flatMap((opening) => opening.pods);
  if (pods.length === 0) return;
  const assignments = new Map(
    openings.flatMap(({ node, pods }) => pods.map((pod) => [keyOf(pod), node.metadata.name])),
  );
  const mayBind = setting === 'Bind' && pods.some(hasHardSpread);
  if (mayBind) await tryToBind(context, assignments);

  const names = new Set(assignments.values());
  const daemons = (await waitingDaemons(context)).filter(({ nodeName }) => names.has(nodeName));
  for (const { pod, nodeName } of daemons) assignments.set(keyOf(pod), nodeName);
  // After binding, the pods as they were read are out of date, and are nominated once they have been read again.
  if (!mayBind) await nominate(context, [...daemons.map(({ pod }) => pod), ...pods], assignments);
  const timeoutMs = openings.length > 1 ? QUIET_WITHIN_MS.group + assignments.size * MS_PER_POD : QUIET_WITHIN_MS.alone;
  await restoreNominations(context, assignments, timeoutMs);
}

function tryToBind(context: Context, assignments: Nominations): Promise<void> {
  return bindSpreadPods(context, assignments).catch((error: unknown) =>
    context.log.info('Nominating pods that could not be bound', { cause: messageOf(error) }),
  );
}
