import type { NodeTemplate } from '../../model/api/node-template.ts';
import type { Provisioner } from '../../model/api/provisioner.ts';
import type { Backoff } from '../../model/launch-failures.ts';
import { conditionOf, isDeleting } from '../../model/objects/meta.ts';
import { isPaused, resumeCommand } from '../../model/pause.ts';
import type { Cause } from '../../model/plan.ts';
import { formatLocalTime, windowAt } from '../../model/schedule.ts';
import { sleepOf } from '../../model/sleep.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { required } from '../../model/values/assert.ts';
import { formatDuration } from '../../model/values/duration.ts';

/** Why a provisioner launches nothing at present, whatever the pod. */
export function launchBlockerOf(
  provisioner: Provisioner,
  template: NodeTemplate | undefined,
  snapshot: Snapshot,
): Cause | undefined {
  const { spec } = provisioner;
  if (isDeleting(provisioner))
    return { code: 'NoProvisioner', message: 'it is being deleted, so it launches nothing.' };
  if (isPaused(provisioner, 'launch')) {
    return { code: 'Paused', message: `launches are paused. Run \`${resumeCommand(provisioner, 'launch')}\`.` };
  }
  const sleep = sleepOf(provisioner, snapshot.now);
  if (sleep) return sleeping(provisioner, sleep.until, snapshot.now);
  const fault = faultOf(template);
  if (fault) return { code: 'NodeTemplateNotReady', message: `NodeTemplate ${spec.nodeTemplate} ${fault}` };
  const backoff = backoffsInForce(snapshot, 'NodeTemplate').find(({ name }) => name === spec.nodeTemplate);
  return backoff && backingOff(backoff, snapshot.now);
}

export function backoffsInForce({ backoffs, now }: Snapshot, scope: Backoff['scope']): Backoff[] {
  return backoffs.filter(
    (backoff) => backoff.scope === scope && backoff.until !== undefined && Date.parse(backoff.until) > now,
  );
}

export function backingOff({ scope, name, failures, cause, until }: Backoff, now: number): Cause {
  const subject = scope === 'NodeTemplate' ? `of NodeTemplate ${name}` : `bought for ${name}`;
  const wait = formatDuration(Date.parse(required(until, `the end of the back-off of ${name}`)) - now);
  return {
    code: 'BackingOff',
    message: `${failures} nodes in a row ${subject} failed (${cause}); retrying in ${wait}.`,
  };
}

function sleeping({ spec }: Provisioner, until: number | undefined, now: number): Cause {
  if (until === undefined) {
    return { code: 'Asleep', message: 'it sleeps, and its windows leave no hour free. Shorten those in spec.sleep.' };
  }
  const { timeZone } = spec.sleep.find((window) => windowAt(window, now).kind === 'open') ?? {};
  const message = `it sleeps until ${formatLocalTime(until, timeZone)}, and launches nothing before then. Change spec.sleep to wake it sooner.`;
  return { code: 'Asleep', message };
}

function faultOf(template: NodeTemplate | undefined): string | undefined {
  if (!template) return 'does not exist. Create it, or change spec.nodeTemplate.';
  if (isDeleting(template)) return 'is being deleted. Change spec.nodeTemplate.';
  const ready = conditionOf(template, 'Ready');
  if (ready?.status !== 'False') return undefined;
  return `is not ready: ${(ready.message ?? ready.reason ?? 'no cause is given').replace(/\.$/, '')}.`;
}
