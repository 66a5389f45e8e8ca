import type { PodSpec } from '../model/objects/pod.ts';
import { scoringRequests } from '../model/requests.ts';
import { getOrCreate } from '../model/values/collections.ts';
import { type Resources, sumResources } from '../model/values/resources.ts';
import type { NodeFacts } from './node-facts.ts';
import type { PodInfo } from './shapes.ts';
import { NO_VOLUMES, type VolumeNeeds } from './volumes.ts';

/** A node and the pods on it. Change it through `ClusterState`, which keeps the topology in step. */
export class NodeState {
  readonly facts: NodeFacts;
  readonly pods: PodInfo[] = [];
  /** Allocatable less requests. It is negative where the node is overcommitted. */
  readonly free: Record<string, number>;
  readonly #attached = new Map<string, number>();
  /** By id: how many pods mount a shared volume. */
  readonly #sharers = new Map<string, number>();
  #scored: Resources | undefined;

  constructor(facts: NodeFacts) {
    this.facts = facts;
    this.free = { ...facts.allocatable };
  }

  add(podInfo: PodInfo): void {
    this.pods.push(podInfo);
    this.#account(podInfo, 1);
  }

  remove({ pod }: PodInfo): void {
    const index = this.pods.findLastIndex((podInfo) => podInfo.pod === pod);
    if (index < 0) throw new Error(`Pod ${pod.metadata.name} is not on node ${this.facts.name}`);
    for (const podInfo of this.pods.splice(index, 1)) this.#account(podInfo, -1);
  }

  /** Takes room out of `free` for pods that do not exist yet. A negative count gives it back. */
  reserve(requests: Resources, count: number): void {
    for (const name in requests) this.free[name] = (this.free[name] ?? 0) - count * (requests[name] ?? 0);
  }

  /** The pods' requests as the priorities count them. */
  get scored(): Resources {
    this.#scored ??= sumResources(this.pods.map(scoredRequests));
    return this.#scored;
  }

  attached(driver: string): number {
    return this.#attached.get(driver) ?? 0;
  }

  /** By driver: the volumes that would have to be attached for a pod. */
  attachmentsFor({ attachments, shared }: VolumeNeeds): Resources {
    const missing = shared.filter(({ id }) => !this.#sharers.get(id));
    return missing.length
      ? sumResources([attachments, ...missing.map(({ driver }) => ({ [driver]: 1 }))])
      : attachments;
  }

  #account(podInfo: PodInfo, sign: 1 | -1): void {
    const { requests, volumes } = podInfo.shape;
    this.reserve(requests, sign);
    if (this.#scored) {
      const { cpu = 0, memory = 0 } = scoredRequests(podInfo);
      this.#scored = { cpu: (this.#scored.cpu ?? 0) + sign * cpu, memory: (this.#scored.memory ?? 0) + sign * memory };
    }
    if (volumes === NO_VOLUMES) return;
    for (const [driver, count] of Object.entries(volumes.attachments)) this.#attach(driver, sign * count);
    for (const { driver, id } of volumes.shared) {
      const before = this.#sharers.get(id) ?? 0;
      this.#sharers.set(id, before + sign);
      if (before === 0 || before + sign === 0) this.#attach(driver, sign);
    }
  }

  #attach(driver: string, change: number): void {
    this.#attached.set(driver, this.attached(driver) + change);
  }
}

const scoredBySpec = new WeakMap<PodSpec, Resources>();

/** Worked out on demand, since most pods are on nodes that are too full ever to be scored. */
export function scoredRequests({ pod }: PodInfo): Resources {
  return getOrCreate(scoredBySpec, pod.spec, () => scoringRequests(pod));
}
