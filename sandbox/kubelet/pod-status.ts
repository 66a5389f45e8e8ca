import type { Condition } from '../../lib/model/objects/meta.ts';
import type { Pod } from '../../lib/model/objects/pod.ts';
import { timestampOf } from '../kubernetes/revisions.ts';

/** What a kubelet reports of a pod. */
type PodStatus = NonNullable<Pod['status']>;

/** With no `readyAt`, the pod has yet to pass its readiness probe. */
export function runningStatus(pod: Pod, startedAt: number, readyAt?: number): PodStatus {
  const startTime = timestampOf(startedAt);
  const ready = readyAt !== undefined;
  return {
    phase: 'Running',
    startTime,
    conditions: conditionsOf(startTime, {
      status: ready ? 'True' : 'False',
      lastTransitionTime: timestampOf(readyAt ?? startedAt),
    }),
    containerStatuses: containerStatusesOf(pod, { ready, started: true, state: { running: { startedAt: startTime } } }),
  };
}

export function succeededStatus(pod: Pod, startedAt: number, finishedAt: number): PodStatus {
  const [startTime, endTime] = [timestampOf(startedAt), timestampOf(finishedAt)];
  const terminated = { exitCode: 0, reason: 'Completed', startedAt: startTime, finishedAt: endTime };
  return {
    phase: 'Succeeded',
    startTime,
    conditions: conditionsOf(startTime, { status: 'False', reason: 'PodCompleted', lastTransitionTime: endTime }),
    containerStatuses: containerStatusesOf(pod, { ready: false, started: false, state: { terminated } }),
  };
}

function conditionsOf(startTime: string, ready: Omit<Condition, 'type'>): Condition[] {
  return [
    { type: 'PodScheduled', status: 'True', lastTransitionTime: startTime },
    { type: 'Initialized', status: 'True', lastTransitionTime: startTime },
    { type: 'ContainersReady', ...ready },
    { type: 'Ready', ...ready },
  ];
}

function containerStatusesOf({ spec }: Pod, fields: object): { name: string }[] {
  return spec.containers.map(({ name = '' }) => ({ name, image: '', imageID: '', restartCount: 0, ...fields }));
}
