import type { Cluster } from '../../controllers/ports/cluster.ts';
import { getSettings } from '../../controllers/shared/settings.ts';
import { preconditionsOf, retryOnConflict } from '../../controllers/shared/writes.ts';
import { DEFAULT_SETTINGS } from '../../model/api/settings.ts';
import type { KubernetesObject } from '../../model/objects/meta.ts';
import { ACTIVITIES, type Activity, pausedActivities, switchValue } from '../../model/pause.ts';
import { UserError } from '../../model/values/errors.ts';
import { ANNOTATION } from '../../model/values/names.ts';

export interface Turn {
  to: 'pause' | 'resume';
  /** Absent for the whole cluster's switch. */
  provisioner?: string;
  only?: Activity;
}

/** A switch that is on. */
export interface Pause {
  /** Absent for the whole cluster's switch. */
  provisioner?: string;
  activities: Activity[];
}

export function pausesOf(settings: KubernetesObject | undefined, provisioners: readonly KubernetesObject[]): Pause[] {
  const switches = [
    { activities: pausedActivities(settings) },
    ...provisioners.map((each) => ({ provisioner: each.metadata.name, activities: pausedActivities(each) })),
  ];
  return switches.filter(({ activities }) => activities.length > 0);
}

/** Such as "Launches are paused for provisioner gpu. `dovetail resume gpu` lifts that." */
export function describePause({ provisioner, activities }: Pause): string {
  const one = activities[0] === 'launch' ? 'Launches are' : 'Disruption is';
  const what = activities.length > 1 ? 'Launches and disruption are' : one;
  return provisioner === undefined
    ? `${what} paused for the whole cluster. \`dovetail resume\` lifts that.`
    : `${what} paused for provisioner ${provisioner}. \`dovetail resume ${provisioner}\` lifts that.`;
}

/** What a switch stops after a turn. A turn for one activity leaves the other as it was. */
export function afterTurn(before: readonly Activity[], { to, only }: Turn): Activity[] {
  return ACTIVITIES.filter((activity) =>
    (only ?? activity) === activity ? to === 'pause' : before.includes(activity),
  );
}

/** Returns whether that changed anything. It writes the annotation alone, by compare-and-swap. */
export function turnSwitch(cluster: Cluster, turn: Turn): Promise<boolean> {
  return retryOnConflict(async () => {
    const { provisioner } = turn;
    const holder = await (provisioner === undefined ? getSettings(cluster) : getProvisioner(cluster, provisioner));
    const before = pausedActivities(holder);
    const value = switchValue(afterTurn(before, turn));
    if (value === switchValue(before)) return false;
    if (holder) {
      const metadata = { ...preconditionsOf(holder), annotations: { [ANNOTATION.paused]: value ?? null } };
      await cluster.patch(provisioner === undefined ? 'Settings' : 'Provisioner', holder.metadata, { metadata });
    } else if (value) {
      const metadata = { name: 'default', annotations: { [ANNOTATION.paused]: value } };
      await cluster.create('Settings', { metadata, spec: DEFAULT_SETTINGS });
    }
    return true;
  });
}

export async function readPauses(cluster: Cluster): Promise<Pause[]> {
  const [settings, provisioners] = await Promise.all([getSettings(cluster), cluster.list('Provisioner')]);
  return pausesOf(settings, provisioners.items);
}

async function getProvisioner(cluster: Cluster, name: string): Promise<KubernetesObject> {
  const provisioner = await cluster.get('Provisioner', { name });
  if (provisioner) return provisioner;
  const known = (await cluster.list('Provisioner')).items.map(({ metadata }) => metadata.name);
  throw new UserError(`there is no provisioner "${name}". The cluster has ${known.join(', ') || 'none'}.`);
}
