import { HOUR, MINUTE } from '../../model/values/duration.ts';
import { TAG } from '../../model/values/names.ts';
import type { ClusterInfo, LaunchTemplate } from '../ports/cloud.ts';
import type { Context } from '../ports/index.ts';
import { ageMs } from '../shared/age.ts';
import { doEach } from '../shared/concurrency.ts';
import { isOfCluster } from './dead-clusters.ts';
import type { SweepSnapshot } from './snapshot.ts';

/** A running instance does not need its launch template, and one that is still wanted is made again on its next use. */
const KEEP_FOR_MS = 24 * HOUR;
/** A template is made shortly before the claim that names it. */
const NEW_FOR_MS = 2 * MINUTE;

export async function deleteUnusedLaunchTemplates(
  context: Context,
  snapshot: SweepSnapshot,
  eks: ClusterInfo,
): Promise<void> {
  const { cloud, clock, log } = context;
  const provisioners = new Set(snapshot.provisioners.map(({ metadata }) => metadata.name));
  const requests = snapshot.claims.flatMap(({ status }) => status.launch?.request ?? []);
  const isUnused = (template: LaunchTemplate): boolean => {
    const provisioner = template.tags[TAG.provisioner];
    const isOwned = isOfCluster(template, eks) && provisioner !== undefined && provisioners.has(provisioner);
    const isOld = ageMs(template.createdAt, clock.now()) > (isOwned ? KEEP_FOR_MS : NEW_FOR_MS);
    return isOld && !requests.some((request) => request.includes(template.name));
  };
  await doEach((await cloud.listLaunchTemplates()).filter(isUnused), async ({ name }) => {
    await cloud.deleteLaunchTemplate(name);
    log.debug('Deleted launch template', { name });
  });
}
