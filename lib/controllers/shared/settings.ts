import type { Provisioner } from '../../model/api/provisioner.ts';
import { DEFAULT_SETTINGS, type Settings, type SettingsSpec } from '../../model/api/settings.ts';
import { type Activity, isPaused } from '../../model/pause.ts';
import type { Cluster } from '../ports/cluster.ts';

export function getSettings(cluster: Cluster): Promise<Settings | undefined> {
  return cluster.get('Settings', { name: 'default' });
}

export async function loadSettings(cluster: Cluster): Promise<SettingsSpec> {
  return (await getSettings(cluster))?.spec ?? DEFAULT_SETTINGS;
}

/** Reads whether an activity is paused, for the whole cluster or for a provisioner. */
export async function readPauseState(
  cluster: Cluster,
  provisionerName: string,
  activity: Activity,
): Promise<{ paused: boolean; provisioner?: Provisioner }> {
  const [settings, provisioner] = await Promise.all([
    getSettings(cluster),
    cluster.get('Provisioner', { name: provisionerName }),
  ]);
  return { paused: isPaused(settings, activity) || isPaused(provisioner, activity), provisioner };
}
