import type { Clock } from '../../lib/controllers/ports/clock.ts';
import { isDeleting } from '../../lib/model/objects/meta.ts';
import type { Pod } from '../../lib/model/objects/pod.ts';
import { isBound, isFinished, isPending, isPodReady } from '../../lib/model/pods.ts';
import type { SimulatedWorkload } from './scenario.ts';

/** Times are those of the clock. */
export interface WorkloadRecord {
  workload: SimulatedWorkload;
  evictions: { at: number; reason: string }[];
  /** One that has not ended has no `until`. */
  outages: { from: number; until?: number }[];
  /** The pods that died with an instance that EC2 took back. */
  podsInterrupted: number;
  /** From each pod's creation until it was bound or deleted. */
  waits: Wait[];
}

interface Wait {
  from: number;
  until?: number;
  wasBound: boolean;
}

interface WorkloadState extends WorkloadRecord {
  wanted: number;
  ready: number;
  hasSurged?: boolean;
}

interface PodState {
  owner: WorkloadState;
  wait: Wait;
  isReady: boolean;
  /** It was evicted, or its instance has stopped. The API may show it as Ready for a while yet. */
  hasEnded: boolean;
}

/** Keeps the count of what each workload's pods went through. Pods of no workload, as DaemonSets' are, are ignored. */
export class PodLedger {
  readonly #clock: Pick<Clock, 'now'>;
  readonly #workloadOf: (pod: Pod) => SimulatedWorkload | undefined;
  readonly #workloads: Map<SimulatedWorkload | undefined, WorkloadState>;
  /** By UID, so that a pod stays with its workload when a surge takes it from its ReplicaSet. */
  readonly #pods = new Map<string | undefined, PodState>();

  constructor(
    clock: Pick<Clock, 'now'>,
    workloads: readonly SimulatedWorkload[],
    workloadOf: (pod: Pod) => SimulatedWorkload | undefined,
  ) {
    this.#clock = clock;
    this.#workloadOf = workloadOf;
    this.#workloads = new Map(
      workloads.map((workload) => [
        workload,
        { workload, evictions: [], outages: [], podsInterrupted: 0, waits: [], wanted: 0, ready: 0 },
      ]),
    );
  }

  records(): WorkloadRecord[] {
    return [...this.#workloads.values()];
  }

  /** A workload's new size. For a Job, `replicas` more pods, each of which is wanted until it succeeds. */
  want(workload: SimulatedWorkload, replicas: number): void {
    const state = this.#workloads.get(workload);
    if (!state) throw new Error(`${workload.kind} ${workload.metadata.name} is not a workload of this scenario`);
    state.wanted = workload.kind === 'Job' ? state.wanted + replicas : replicas;
    if (state.wanted === 0) this.#endOutage(state);
  }

  /** Takes every write of a pod. With no `before` the pod is new, and with no `after` it is gone. */
  observe(before: Pod | undefined, after: Pod | undefined): void {
    if (after && !before) this.#add(after);
    const uid = (after ?? before)?.metadata.uid;
    const pod = this.#pods.get(uid);
    if (!pod) return;
    if (pod.wait.until === undefined && !(after && isPending(after))) {
      pod.wait.until = this.#clock.now();
      pod.wait.wasBound = after !== undefined && isBound(after);
    }
    const hasSucceeded = after?.status?.phase === 'Succeeded' && !isDeleting(after);
    const hasJustSucceeded = hasSucceeded && before?.status?.phase !== 'Succeeded';
    if (hasJustSucceeded && pod.owner.workload.kind === 'Job') this.want(pod.owner.workload, -1);
    const isReady = after !== undefined && isPodReady(after) && isActive(after) && !pod.hasEnded;
    this.#setReady(pod, isReady, { isHarmless: hasSucceeded });
    if (!after) this.#pods.delete(uid);
  }

  /**
   * Returns the function to call once Dovetail has ended this pod, by which time it may be gone. A pod that was already
   * ending is not counted, and no pod is counted twice.
   */
  prepareEviction(stored: Pod, reason: string): () => void {
    const pod = this.#pods.get(stored.metadata.uid);
    // The successor of a surge that is called off goes with its node. `countSurplus` counts it.
    const isSurplus = reason === 'MoveCalledOff' && pod?.owner.hasSurged && !pod.isReady;
    return () => {
      if (pod && this.#end(pod, stored) && !isSurplus) pod.owner.evictions.push({ at: this.#clock.now(), reason });
    };
  }

  /** Dovetail took this pod from its ReplicaSet, which so starts a successor. */
  noteSurge({ metadata }: Pod): void {
    const pod = this.#pods.get(metadata.uid);
    if (pod) pod.owner.hasSurged = true;
  }

  /** Dovetail gave this pod back to its ReplicaSet, which so has one too many and deletes whichever it likes. */
  countSurplus({ metadata }: Pod, reason: string): void {
    this.#pods.get(metadata.uid)?.owner.evictions.push({ at: this.#clock.now(), reason });
  }

  /** EC2 took back the instance under this pod. */
  interrupt(stored: Pod): void {
    const pod = this.#pods.get(stored.metadata.uid);
    if (pod && this.#end(pod, stored)) pod.owner.podsInterrupted++;
  }

  #add(pod: Pod): void {
    const owner = this.#workloads.get(this.#workloadOf(pod));
    if (!owner) return;
    const wait = { from: this.#clock.now(), wasBound: false };
    owner.waits.push(wait);
    this.#pods.set(pod.metadata.uid, { owner, wait, isReady: false, hasEnded: false });
  }

  /** Returns whether the pod had been running its course until now. */
  #end(pod: PodState, stored: Pod): boolean {
    const wasActive = !pod.hasEnded && isActive(stored);
    pod.hasEnded = true;
    this.#setReady(pod, false, { isHarmless: false });
    return wasActive;
  }

  /** A Job whose last Ready pod has done its work has lost nothing, even if more of its pods are still to start. */
  #setReady(pod: PodState, isReady: boolean, { isHarmless }: { isHarmless: boolean }): void {
    if (pod.isReady === isReady) return;
    const { owner } = pod;
    pod.isReady = isReady;
    owner.ready += isReady ? 1 : -1;
    if (isReady) this.#endOutage(owner);
    else if (owner.ready === 0 && owner.wanted > 0 && !isHarmless) owner.outages.push({ from: this.#clock.now() });
  }

  #endOutage({ outages }: WorkloadState): void {
    const last = outages.at(-1);
    if (last) last.until ??= this.#clock.now();
  }
}

/** A pod that is being deleted has left its Services, whatever its conditions say. */
function isActive(pod: Pod): boolean {
  return !isDeleting(pod) && !isFinished(pod);
}
