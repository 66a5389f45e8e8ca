import type { KubernetesObject } from './objects/meta.ts';
import { ANNOTATION } from './values/names.ts';

export const ACTIVITIES = ['launch', 'disruption'] as const;
export type Activity = (typeof ACTIVITIES)[number];

/** Set only on the copies that `withClusterPause` makes. It is never stored. */
const BY_CLUSTER = `${ANNOTATION.paused}-by-cluster`;

/** Whether the stop switch on a Provisioner or on Settings covers an activity. A value it does not know stops both. */
export function isPaused(object: KubernetesObject | undefined, activity: Activity): boolean {
  const value = object?.metadata.annotations?.[ANNOTATION.paused];
  return value !== undefined && value !== (activity === 'launch' ? 'disruption' : 'launch');
}

export function pausedActivities(...objects: (KubernetesObject | undefined)[]): Activity[] {
  return ACTIVITIES.filter((activity) => objects.some((object) => isPaused(object, activity)));
}

/** The annotation's value for a switch that stops these activities. */
export function pauseAnnotationValue(paused: readonly Activity[]): string | undefined {
  return ACTIVITIES.every((activity) => paused.includes(activity)) ? 'all' : paused[0];
}

/** Provisioners as a decision should see them: a pause of the whole cluster is a pause of each. */
export function withClusterPause<T extends KubernetesObject>(
  provisioners: readonly T[],
  settings: KubernetesObject | undefined,
): readonly T[] {
  if (pausedActivities(settings).length === 0) return provisioners;
  return provisioners.map((provisioner) => {
    const annotations = {
      ...provisioner.metadata.annotations,
      [ANNOTATION.paused]: pauseAnnotationValue(pausedActivities(settings, provisioner)),
      [BY_CLUSTER]: pausedActivities(settings).join(),
    };
    return { ...provisioner, metadata: { ...provisioner.metadata, annotations } };
  });
}

/** The command that lifts a provisioner's pause, or the cluster's if that is what stops it. */
export function resumeCommand({ metadata }: KubernetesObject, activity: Activity): string {
  return metadata.annotations?.[BY_CLUSTER]?.includes(activity)
    ? 'dovetail resume'
    : `dovetail resume ${metadata.name}`;
}
