import { type Condition, isDeleting } from '../../lib/model/objects/meta.ts';
import type { Pod } from '../../lib/model/objects/pod.ts';
import { isFinished, isPodReady } from '../../lib/model/pods.ts';
import { podRequests } from '../../lib/model/requests.ts';
import { lacking, type Resources, subtractResources, sumResources } from '../../lib/model/values/resources.ts';
import { timestampOf } from '../kubernetes/revisions.ts';
import { ignoreError, type KubeletClient } from './requests.ts';

export interface PodTimes {
  /** From binding until a pod is Ready. */
  podStartMs: number;
  /** How long a pod takes to exit, unless its grace period ends first. */
  podStopMs: number;
}

type Uid = string | undefined;

/** Runs the pods of one node. */
export class PodRunner {
  readonly #client: KubeletClient;
  readonly #allocatable: Resources;
  readonly #times: PodTimes;
  readonly #signal: AbortSignal;
  /** The requests of each pod that was let in. */
  readonly #admitted = new Map<Uid, Resources>();
  readonly #phases = new Map<Uid, 'Started' | 'Stopping'>();

  constructor(client: KubeletClient, allocatable: Resources, times: PodTimes, signal: AbortSignal) {
    this.#client = client;
    this.#allocatable = allocatable;
    this.#times = times;
    this.#signal = signal;
  }

  /** Does what this version of the pod calls for, unless that is under way. */
  async sync(pod: Pod): Promise<void> {
    const { uid } = pod.metadata;
    const phase = this.#phases.get(uid);
    if (isFinished(pod)) this.#admitted.delete(uid);
    if (isDeleting(pod) && phase !== 'Stopping') await this.#stop(pod);
    else if (!phase && !isFinished(pod)) await this.#start(pod);
  }

  forget({ metadata: { uid } }: Pod): void {
    this.#admitted.delete(uid);
    this.#phases.delete(uid);
  }

  /** As the node lifecycle controller does to the pods of a node that is not ready. */
  async markUnready(pod: Pod, signal: AbortSignal): Promise<void> {
    if (isPodReady(pod)) await this.#report(pod, { conditions: this.#conditions('False') }, signal);
  }

  async #start(pod: Pod): Promise<void> {
    const { uid } = pod.metadata;
    this.#phases.set(uid, 'Started');
    const wanted = { ...podRequests(pod), pods: 1 };
    const [insufficient] = lacking(
      wanted,
      subtractResources(this.#allocatable, sumResources([...this.#admitted.values()])),
    );
    // A kubelet checks for itself, which is what catches a pod that was bound past the scheduler.
    if (insufficient) return this.#report(pod, { phase: 'Failed', reason: `OutOf${insufficient}` });
    this.#admitted.set(uid, wanted);
    if (isPodReady(pod)) return;

    await this.#client.wait(this.#times.podStartMs, this.#signal);
    if (this.#phases.get(uid) !== 'Started') return;
    const startTime = timestampOf(this.#client.now());
    const running = { ready: true, started: true, restartCount: 0, state: { running: { startedAt: startTime } } };
    const containerStatuses = pod.spec.containers.map(({ name = '' }) => ({
      name,
      image: '',
      imageID: '',
      ...running,
    }));
    await this.#report(pod, { phase: 'Running', startTime, conditions: this.#conditions('True'), containerStatuses });
  }

  async #stop({ metadata }: Pod): Promise<void> {
    this.#phases.set(metadata.uid, 'Stopping');
    const graceLeftMs = Date.parse(metadata.deletionTimestamp ?? '') - this.#client.now();
    await this.#client.wait(Math.min(this.#times.podStopMs, graceLeftMs), this.#signal);
    this.#admitted.delete(metadata.uid);
    const options = { gracePeriodSeconds: 0, preconditions: { uid: metadata.uid } };
    await this.#client.send(this.#signal, (cluster) =>
      cluster.delete('Pod', metadata, options).catch(ignoreError('Conflict')),
    );
  }

  async #report({ metadata }: Pod, status: Pod['status'] & { reason?: string }, signal = this.#signal): Promise<void> {
    await this.#client.send(signal, (cluster) =>
      cluster.patchStatus('Pod', metadata, { metadata: { uid: metadata.uid }, status }).catch(ignoreError('Conflict')),
    );
  }

  #conditions(ready: Condition['status']): Condition[] {
    const lastTransitionTime = timestampOf(this.#client.now());
    return [
      { type: 'PodScheduled', status: 'True', lastTransitionTime },
      { type: 'Initialized', status: 'True', lastTransitionTime },
      { type: 'ContainersReady', status: ready, lastTransitionTime },
      { type: 'Ready', status: ready, lastTransitionTime },
    ];
  }
}
