import { createHash } from 'node:crypto';
import { ClusterError, type Ref } from '../../../lib/controllers/ports/cluster.ts';
import { controllerOf, isDeleting, type Labels, type OwnerReference } from '../../../lib/model/objects/meta.ts';
import type { Pod, PodTemplate } from '../../../lib/model/objects/pod.ts';
import { isBound, isFinished, isPodReady } from '../../../lib/model/pods.ts';
import { selects } from '../../../lib/model/requirements.ts';
import { groupBy } from '../../../lib/model/values/collections.ts';
import { created } from '../revisions.ts';
import { freeze, type StoreChange, storageKey } from '../store.ts';
import { awaitWrites, type ControllerContext, workQueue } from './work-queue.ts';

export interface WorkloadSpec extends Ref {
  replicas: number;
  template: PodTemplate;
}

interface ReplicaSet extends WorkloadSpec {
  namespace: string;
  labels: Labels;
  owner: OwnerReference;
  podsCreated: number;
}

/** Keeps replicas of pod templates running, as the ReplicaSets of Deployments do. */
export class Workloads {
  readonly #context: ControllerContext;
  readonly #byKey = new Map<string, ReplicaSet>();
  readonly #byUid = new Map<string | undefined, ReplicaSet>();
  readonly #enqueue: (set: ReplicaSet) => void;

  constructor(context: ControllerContext) {
    this.#context = context;
    this.#enqueue = workQueue(context, (sets) => this.#reconcile(sets));
  }

  /** Adds a workload, and its namespace if that is missing. A new template replaces all the pods at once. */
  set(workload: WorkloadSpec): void {
    const { cluster, clock } = this.#context;
    const { name, namespace = 'default', template } = workload;
    const hash = createHash('sha256').update(JSON.stringify(template)).digest('hex').slice(0, 10);
    const labels = freeze({ ...template.metadata?.labels, 'pod-template-hash': hash });
    const uid = cluster.nextUid();
    const owner = { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: `${name}-${hash}`, uid, controller: true };
    const previous = this.#byKey.get(storageKey('Pod', workload));
    if (previous?.owner.name !== owner.name) {
      const set: ReplicaSet = { ...workload, namespace, labels, owner, podsCreated: previous?.podsCreated ?? 0 };
      // Refuses a bad template now, while there is a caller to tell.
      const { spec } = freeze(created('Pod', replicaOf(set), uid, clock.now()));
      set.template = { ...template, spec };
      cluster.ensureNamespace(namespace);
      if (previous) this.scale(workload, 0);
      this.#byKey.set(storageKey('Pod', workload), set);
      this.#byUid.set(uid, set);
    }
    this.scale(workload, workload.replicas);
  }

  scale(ref: Ref, replicas: number): void {
    const set = this.#byKey.get(storageKey('Pod', ref));
    if (!set) throw new ClusterError('NotFound', `There is no workload ${storageKey('Pod', ref)}`);
    set.replicas = replicas;
    this.#enqueue(set);
  }

  /** How many replicas the controller with this UID wants, if it is one of these. */
  replicasOf(ownerUid: string | undefined): number | undefined {
    return this.#byUid.get(ownerUid)?.replicas;
  }

  observe({ kind, before, after }: StoreChange): void {
    if (kind !== 'Pod' || !before) return;
    const [was, is] = [before, after].map((pod) => pod && this.#byUid.get(controllerOf(pod)?.uid));
    if (was && !(after && was === is && isActive(after) && belongsTo(was, after))) this.#enqueue(was);
    if (is && is !== was) this.#enqueue(is);
  }

  async #reconcile(sets: Set<ReplicaSet>): Promise<void> {
    const { cluster } = this.#context;
    const podsByOwner = groupBy(cluster.store.all('Pod').filter(isActive), (pod) => controllerOf(pod)?.uid);
    const writes = [...sets].flatMap((set) => {
      const owned = podsByOwner.get(set.owner.uid) ?? [];
      const members = owned.filter((pod) => belongsTo(set, pod));
      const released = owned.filter((pod) => !belongsTo(set, pod));
      const surplus = members.sort((a, b) => progressOf(b) - progressOf(a)).slice(set.replicas);
      const missing = Array.from({ length: set.replicas - members.length }, () => {
        set.podsCreated++;
        return replicaOf(set);
      });
      return [
        ...released.map(({ metadata }) => cluster.patch('Pod', metadata, { metadata: { ownerReferences: null } })),
        ...surplus.map(({ metadata }) => cluster.delete('Pod', metadata)),
        ...missing.map((pod) => cluster.create('Pod', pod)),
      ];
    });
    await awaitWrites(writes);
  }
}

function replicaOf({ namespace, labels, owner, template, podsCreated }: ReplicaSet): Pod {
  const name = `${owner.name}-${String(podsCreated).padStart(5, '0')}`;
  return { metadata: { ...template.metadata, name, namespace, labels, ownerReferences: [owner] }, spec: template.spec };
}

function isActive(pod: Pod): boolean {
  return !isDeleting(pod) && !isFinished(pod);
}

function belongsTo({ labels }: ReplicaSet, pod: Pod): boolean {
  return selects({ matchLabels: labels }, pod.metadata.labels);
}

/** Scaling down takes the pods that have come least far, and among equals the youngest. */
function progressOf(pod: Pod): number {
  return Number(isBound(pod)) + Number(isPodReady(pod));
}
