import type { Provisioner } from '../../model/api/provisioner.ts';
import type { Settings } from '../../model/api/settings.ts';
import type { Condition } from '../../model/objects/meta.ts';
import { pausedActivities } from '../../model/pause.ts';
import { sleepOf, sleepProblems } from '../../model/sleep.ts';
import { timestamp } from '../../model/values/duration.ts';
import { budgetProblems } from '../../planning/disruption/rules/budgets.ts';

/** Whether a provisioner is paused, whether it sleeps, and whether its budgets and hours of sleep can be read. */
export function pauseAndScheduleConditions(
  provisioner: Provisioner,
  settings: Settings | undefined,
  now: number,
): Condition[] {
  return [paused(provisioner, settings), asleep(provisioner, now), schedulesValid(provisioner)];
}

function paused(provisioner: Provisioner, settings: Settings | undefined): Condition {
  const activities = pausedActivities(settings, provisioner);
  if (activities.length === 0) return { type: 'Paused', status: 'False', reason: 'NotPaused' };
  const reason = pausedActivities(settings).length > 0 ? 'ClusterPaused' : 'ProvisionerPaused';
  return { type: 'Paused', status: 'True', reason, message: `Paused: ${activities.join(' and ')}.` };
}

function asleep(provisioner: Provisioner, now: number): Condition {
  const sleep = sleepOf(provisioner, now);
  if (!sleep) return { type: 'Asleep', status: 'False', reason: 'Awake' };
  const message = sleep.until ? `It sleeps until ${timestamp(sleep.until)}.` : 'Its hours of sleep leave none free.';
  return { type: 'Asleep', status: 'True', reason: 'Asleep', message };
}

function schedulesValid(provisioner: Provisioner): Condition {
  const problems = [...budgetProblems(provisioner), ...sleepProblems(provisioner)];
  if (problems.length === 0) return { type: 'SchedulesValid', status: 'True', reason: 'Valid' };
  const message = `${problems.join('; ')}. A bad budget allows no disruption, and bad hours of sleep never come.`;
  return { type: 'SchedulesValid', status: 'False', reason: 'Invalid', message };
}
