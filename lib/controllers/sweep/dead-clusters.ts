import type { Labels } from '../../model/objects/meta.ts';
import { isPaused } from '../../model/pause.ts';
import { MINUTE } from '../../model/values/duration.ts';
import { TAG } from '../../model/values/names.ts';
import type { ClusterInfo, Instance } from '../ports/cloud.ts';
import type { Context } from '../ports/index.ts';
import { doEach } from '../shared/concurrency.ts';
import { getSettings } from '../shared/settings.ts';
import { isAlive, type ReapRule, reap, unmark } from './reaping.ts';

const CLUSTER_GONE: ReapRule = { mark: TAG.clusterGoneAt, confirmAfterMs: 10 * MINUTE, reason: 'ClusterGone' };

/** Whether an instance or a launch template was made for this cluster, and not for an earlier one of its name. */
export function isOfCluster({ tags }: { tags: Labels }, eks: ClusterInfo | undefined): boolean {
  const createdAt = tags[TAG.clusterCreatedAt];
  return eks !== undefined && createdAt !== undefined && Date.parse(createdAt) === Date.parse(eks.createdAt);
}

/**
 * Only EKS's not-found, or a changed creation time, seen twice ten minutes apart, proves that a cluster is gone. The
 * time of the first is kept in a tag on the instances, since there is nowhere else left to keep it.
 */
export async function cleanUpAfterClusters(
  context: Context,
  eks: ClusterInfo | undefined,
  instances: readonly Instance[],
): Promise<void> {
  const ours = instances.filter((instance) => isAlive(instance) && instance.tags[TAG.clusterCreatedAt]);
  await doEach(ours, async (instance) => {
    if (isOfCluster(instance, eks)) await unmark(context, instance, CLUSTER_GONE);
    else if (!(eks && (await isSuccessorPaused(context)))) await reap(context, instance, CLUSTER_GONE);
  });
  if (eks || ours.length > 0) return;
  await doEach(await context.cloud.listLaunchTemplates(), ({ name }) => context.cloud.deleteLaunchTemplate(name));
}

/** A re-created cluster may not let the functions in at all, and that must not keep the old one's instances running. */
async function isSuccessorPaused({ cluster }: Context): Promise<boolean> {
  return isPaused(await getSettings(cluster).catch(() => undefined), 'disruption');
}
