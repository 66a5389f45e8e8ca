import { EventEmitter, once, setMaxListeners } from 'node:events';
import type { Clock } from '../../lib/controllers/ports/clock.ts';
import type { Cluster } from '../../lib/controllers/ports/cluster.ts';
import type { Taint } from '../../lib/model/objects/node.ts';
import { messageOf } from '../../lib/model/values/errors.ts';
import type { ClusterAddress } from './bootstrap.ts';
import { BoundPodWatch } from './bound-pods.ts';
import { type InstanceInfo, type NodeProfile, profileOf } from './node-profile.ts';
import { PodRunner, type PodTimes } from './pod-runner.ts';
import { NodeReporter } from './registration.ts';
import { KubeletClient } from './requests.ts';
import { readUserData } from './user-data.ts';

const HEARTBEAT_MS = 10_000;

/** How a node behaves. A time of `Infinity` means never. */
export interface KubeletBehaviour extends PodTimes {
  /** From launch until the Node is registered. */
  bootMs: number;
  /** From then until it is Ready. */
  readyMs: number;
  /** From then until its devices are allocatable and its agents have removed their startup taints. */
  agentsMs: number;
  /** From then until it goes NotReady, while its instance runs on. */
  healthyMs: number;
  /** Its memory over Dovetail's estimate. */
  memoryShare: number;
  removesTaint(taint: Taint): boolean;
}

const DEFAULT_BEHAVIOUR: KubeletBehaviour = {
  bootMs: 30_000,
  readyMs: 0,
  agentsMs: 0,
  healthyMs: Number.POSITIVE_INFINITY,
  podStartMs: 0,
  podStopMs: 0,
  memoryShare: 1,
  removesTaint: () => false,
};

export interface KubeletOptions {
  cluster: Cluster;
  clock: Clock;
  region: string;
  /** What user data must name for a node to join. Asked at each boot. */
  address(): ClusterAddress | undefined;
  /** Asked once for each instance. */
  behaviour?(instance: InstanceInfo): Partial<KubeletBehaviour>;
  /** Renews node Leases, which a node lifecycle controller needs. Their timers keep a virtual clock busy. */
  heartbeats?: boolean;
}

interface KubeletEvents {
  /** Why a node did not join, or why a kubelet gave up on something. */
  trouble: [{ instanceId?: string; problem: string }];
}

/** Stand-in kubelets for all of an account's instances. */
export class Kubelets extends EventEmitter<KubeletEvents> {
  readonly #options: KubeletOptions;
  readonly #client: KubeletClient;
  readonly #stopping = abortController();
  /** By instance id. Aborting one is pulling that instance's plug. */
  readonly #running = new Map<string, AbortController>();
  /** By node name, for the nodes that are Ready. */
  readonly #runners = new Map<string | undefined, PodRunner>();
  readonly #pods = new BoundPodWatch(({ type, object }) => {
    const runner = this.#runners.get(object.spec.nodeName);
    if (type === 'Removed') runner?.forget(object);
    else if (runner) this.#inBackground(runner.sync(object));
  });

  constructor(options: KubeletOptions) {
    super();
    this.#options = options;
    this.#client = new KubeletClient(options.cluster, options.clock);
    this.#inBackground(this.#pods.follow(this.#client, this.#stopping.signal));
  }

  boot(instance: InstanceInfo): void {
    if (this.#stopping.signal.aborted) return;
    const shutdown = abortController();
    this.#running.set(instance.id, shutdown);
    this.#inBackground(this.#runKubelet(instance, shutdown), instance.id);
  }

  /** The instance has stopped. Its Node goes NotReady, and nobody finishes deleting its pods. */
  halt(instanceId: string): void {
    this.#running.get(instanceId)?.abort();
    this.#running.delete(instanceId);
  }

  /** Ends all work, and leaves the cluster as it is. */
  stop(): void {
    this.#stopping.abort();
    for (const instanceId of this.#running.keys()) this.halt(instanceId);
  }

  async #runKubelet(instance: InstanceInfo, shutdown: AbortController): Promise<void> {
    const { signal } = shutdown;
    const behaviour = { ...DEFAULT_BEHAVIOUR, ...this.#options.behaviour?.(instance) };
    if (!(await this.#isRunningAfter(behaviour.bootMs, signal))) return;
    const profile = this.#profileOf(instance, behaviour);
    const reporter = new NodeReporter(this.#client, profile);
    await reporter.register(signal);
    if (this.#options.heartbeats) this.#inBackground(this.#sendHeartbeats(reporter, signal), instance.id);
    if (!(await this.#isRunningAfter(behaviour.readyMs, signal))) return;

    const runner = new PodRunner(this.#client, profile.allocatable, behaviour, signal);
    this.#runners.set(profile.name, runner);
    for (const pod of this.#pods.on(profile.name)) this.#inBackground(runner.sync(pod), instance.id);
    await reporter.reportReadiness(true, signal);
    if (await this.#isRunningAfter(behaviour.agentsMs, signal)) {
      await reporter.reportDevices(signal);
      await reporter.editTaints(signal, (taints) => taints.filter((taint) => !behaviour.removesTaint(taint)));
      await this.#isRunningAfter(behaviour.healthyMs, signal);
    }

    shutdown.abort();
    // A later instance may have been given this name, and with it the Node.
    if (this.#runners.get(profile.name) !== runner) return;
    this.#runners.delete(profile.name);
    await reporter.reportReadiness(false, this.#stopping.signal);
    await Promise.all(this.#pods.on(profile.name).map((pod) => runner.markUnready(pod, this.#stopping.signal)));
  }

  #profileOf(instance: InstanceInfo, { memoryShare }: KubeletBehaviour): NodeProfile {
    const address = this.#options.address();
    if (!address) throw new Error('The cluster does not exist');
    const bootstrap = readUserData(instance.userData, instance.image.family, address);
    return profileOf(instance, bootstrap, this.#options.region, memoryShare);
  }

  async #sendHeartbeats(reporter: NodeReporter, signal: AbortSignal): Promise<void> {
    do await reporter.heartbeat(signal);
    while (await this.#isRunningAfter(HEARTBEAT_MS, signal));
  }

  /** Whether the instance still runs after this long. */
  async #isRunningAfter(ms: number, signal: AbortSignal): Promise<boolean> {
    if (Number.isFinite(ms)) await this.#client.wait(ms, signal);
    else if (!signal.aborted) await once(signal, 'abort');
    return !signal.aborted;
  }

  #inBackground(work: Promise<void>, instanceId?: string): void {
    // A parser's message goes on to quote the user data, which is not for logs.
    work.catch((error) => this.emit('trouble', { instanceId, problem: messageOf(error).replace(/\n.*/s, '') }));
  }
}

function abortController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}
