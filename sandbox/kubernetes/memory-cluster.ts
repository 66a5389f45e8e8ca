import { isDeepStrictEqual } from 'node:util';
import type { Clock } from '../../lib/controllers/ports/clock.ts';
import {
  type Change,
  type Cluster,
  ClusterError,
  type Eviction,
  type Listing,
  type LiveListing,
  type Patch,
  type Preconditions,
  type Query,
  type Ref,
} from '../../lib/controllers/ports/cluster.ts';
import type { Kind, ObjectOf } from '../../lib/model/kinds.ts';
import { type Condition, isDeleting, keyOf } from '../../lib/model/objects/meta.ts';
import type { Pod } from '../../lib/model/objects/pod.ts';
import { isBound, isFinished } from '../../lib/model/pods.ts';
import { NAMESPACE } from '../../lib/model/values/names.ts';
import { type AdmissionRequest, admissionRequest, type PendingWrite } from './admission.ts';
import { charged, decideEviction, withDisruptionTarget } from './eviction.ts';
import { byNamespace } from './indexes.ts';
import { listerOf, matcherOf } from './queries.ts';
import { checkPreconditions, created, nextGeneration, patched, timestampOf } from './revisions.ts';
import { ObjectStore, storageKey } from './store.ts';

const NAMESPACES = ['default', 'kube-node-lease', 'kube-system', NAMESPACE];

export interface MemoryClusterOptions {
  clock: Clock;
  /** Awaited before each write is stored. Like a webhook whose failures are ignored, it cannot refuse. */
  admit?(request: AdmissionRequest): void | Promise<void>;
}

/** An API server in memory, with Dovetail's CRDs and namespace installed. It runs no controllers by itself. */
export class MemoryCluster implements Cluster {
  /** For looking on without waiting, and without a request. */
  readonly store = new ObjectStore();
  readonly #options: MemoryClusterOptions;
  /** By UID, for the pods that wait for their kubelet to finish deleting them. */
  readonly #graceSeconds = new Map<string | undefined, number>();
  #uids = 0;

  constructor(options: MemoryClusterOptions) {
    this.#options = options;
    for (const name of NAMESPACES) this.ensureNamespace(name);
  }

  ensureNamespace(name: string): void {
    if (this.store.find('Namespace', { name })) return;
    this.store.put(
      'Namespace',
      created('Namespace', { metadata: { name } }, this.nextUid(), this.#options.clock.now()),
    );
  }

  /** Scattered as real UIDs are, since a ReplicaSet breaks ties by them when it scales down. */
  nextUid(): string {
    const prefix = (Math.imul(++this.#uids, 0x9e3779b1) >>> 0).toString(16).padStart(8, '0');
    return `${prefix}-0000-4000-8000-${String(this.#uids).padStart(12, '0')}`;
  }

  async get<K extends Kind>(kind: K, ref: Ref): Promise<ObjectOf<K> | undefined> {
    return this.store.find(kind, ref);
  }

  async list<K extends Kind>(kind: K, query: Query = {}): Promise<Listing<ObjectOf<K>>> {
    return { items: listerOf(this.store, kind, query)(), unreadable: [] };
  }

  async follow<K extends Kind>(
    kind: K,
    query: Query = {},
    onChange?: (change: Change<ObjectOf<K>>) => void,
  ): Promise<LiveListing<ObjectOf<K>>> {
    const matches = matcherOf(kind, query);
    const list = listerOf(this.store, kind, query);
    const current = (): Listing<ObjectOf<K>> => ({ items: list(), unreadable: [] });
    if (!onChange) return { current, close: () => {} };
    const close = this.store.subscribe((change) => {
      if (change.kind !== kind) return;
      const { before, after } = change as { before?: ObjectOf<K>; after?: ObjectOf<K> };
      if (after && matches(after)) onChange({ type: 'Stored', object: after });
      else if (before && matches(before)) onChange({ type: 'Removed', object: before });
    });
    return { current, close };
  }

  async create<K extends Kind>(kind: K, given: ObjectOf<K>): Promise<ObjectOf<K>> {
    const object = created(kind, given, this.nextUid(), this.#options.clock.now());
    const ref = object.metadata;
    if (ref.namespace) this.#require('Namespace', { name: ref.namespace });
    await this.#admit({ operation: 'CREATE', kind, ref, object });
    if (this.store.find(kind, ref)) throw new ClusterError('AlreadyExists', `${kind} ${ref.name} already exists`);
    return this.store.put(kind, object);
  }

  patch<K extends Kind>(kind: K, ref: Ref, patch: Patch<ObjectOf<K>>): Promise<ObjectOf<K>> {
    return this.#update(kind, ref, patch as object);
  }

  patchStatus<K extends Kind>(kind: K, ref: Ref, patch: Patch<ObjectOf<K>>): Promise<ObjectOf<K>> {
    return this.#update(kind, ref, patch as object, 'status');
  }

  async delete(
    kind: Kind,
    ref: Ref,
    { preconditions, gracePeriodSeconds }: { preconditions?: Preconditions; gracePeriodSeconds?: number } = {},
  ): Promise<void> {
    const oldObject = this.store.find(kind, ref);
    if (!oldObject) return;
    checkPreconditions(kind, oldObject, preconditions);
    await this.#admit({ operation: 'DELETE', kind, ref, oldObject });
    const object = this.store.find(kind, ref);
    if (!object) return;
    checkPreconditions(kind, object, preconditions);
    this.#startDeleting(kind, object, kind === 'Pod' ? gracePeriodOf(object as Pod, gracePeriodSeconds) : 0);
  }

  evict(pod: Pod): Promise<Eviction> {
    return this.#evict(pod, { isDryRun: false });
  }

  dryRunEviction(pod: Pod): Promise<Eviction> {
    return this.#evict(pod, { isDryRun: true });
  }

  async #evict({ metadata: ref }: Pod, { isDryRun }: { isDryRun: boolean }): Promise<Eviction> {
    await this.#admit({ operation: 'CREATE', kind: 'Pod', subResource: 'eviction', ref });
    const pod = this.store.find('Pod', ref);
    if (!pod || (ref.uid && ref.uid !== pod.metadata.uid)) return { outcome: 'Gone' };
    const decision = decideEviction(pod, this.store.where('PodDisruptionBudget', byNamespace, pod.metadata.namespace));
    if (!decision.allowed) return { outcome: 'Refused', message: decision.message };
    if (isDryRun) return { outcome: 'Evicted' };
    const timestamp = timestampOf(this.#options.clock.now());
    if (decision.chargedBudget) this.store.put('PodDisruptionBudget', charged(decision.chargedBudget, pod, timestamp));
    this.#startDeleting('Pod', withDisruptionTarget(pod, 'EvictionByEvictionAPI', timestamp), gracePeriodOf(pod));
    return { outcome: 'Evicted' };
  }

  async bind({ metadata: ref }: Pod, nodeName: string): Promise<void> {
    await this.#admit({ operation: 'CREATE', kind: 'Pod', subResource: 'binding', ref });
    const pod = this.#require('Pod', ref);
    checkPreconditions('Pod', pod, { uid: ref.uid });
    if (isBound(pod) || isDeleting(pod) || pod.spec.schedulingGates?.length) {
      throw new ClusterError('Conflict', `Pod ${keyOf(pod)} is already bound, being deleted or gated`);
    }
    const lastTransitionTime = timestampOf(this.#options.clock.now());
    const conditions: Condition[] = [{ type: 'PodScheduled', status: 'True', lastTransitionTime }];
    this.store.put('Pod', { ...pod, spec: { ...pod.spec, nodeName }, status: { ...pod.status, conditions } });
  }

  #require<K extends Kind>(kind: K, ref: Ref): ObjectOf<K> {
    const object = this.store.find(kind, ref);
    if (!object) throw new ClusterError('NotFound', `${kind} ${storageKey(kind, ref)} does not exist`);
    return object;
  }

  async #admit(write: PendingWrite): Promise<void> {
    try {
      await this.#options.admit?.(admissionRequest(this.nextUid(), write));
    } catch {
      // As with `failurePolicy: Ignore`.
    }
  }

  async #update<K extends Kind>(kind: K, ref: Ref, patch: object, subResource?: 'status'): Promise<ObjectOf<K>> {
    for (;;) {
      const oldObject = this.#require(kind, ref);
      const object = patched(kind, oldObject, patch, subResource === 'status');
      await this.#admit({ operation: 'UPDATE', kind, subResource, ref, object, oldObject });
      // Another write came first, so the patch is applied and reviewed again.
      if (this.store.find(kind, ref) !== oldObject) continue;
      return isDeepStrictEqual(object, oldObject) ? oldObject : this.#storeOrRemove(kind, object);
    }
  }

  #startDeleting<K extends Kind>(kind: K, object: ObjectOf<K>, graceSeconds: number): void {
    const { uid, deletionTimestamp } = object.metadata;
    const earlierGraceSeconds = this.#graceSeconds.get(uid) ?? 0;
    // A second request can only shorten the grace period, which still counts from the first.
    if (deletionTimestamp && graceSeconds >= earlierGraceSeconds) return;
    const askedAt = deletionTimestamp
      ? Date.parse(deletionTimestamp) - earlierGraceSeconds * 1000
      : this.#options.clock.now();
    if (graceSeconds > 0) this.#graceSeconds.set(uid, graceSeconds);
    else this.#graceSeconds.delete(uid);
    const metadata = { ...object.metadata, deletionTimestamp: timestampOf(askedAt + graceSeconds * 1000) };
    this.#storeOrRemove(kind, deletionTimestamp ? { ...object, metadata } : nextGeneration({ ...object, metadata }));
  }

  /** Stores the object, or removes it if it is being deleted and nothing holds it any more. */
  #storeOrRemove<K extends Kind>(kind: K, object: ObjectOf<K>): ObjectOf<K> {
    const { uid, finalizers } = object.metadata;
    if (!isDeleting(object) || finalizers?.length || this.#graceSeconds.has(uid)) return this.store.put(kind, object);
    this.store.remove(kind, object.metadata);
    return object;
  }
}

function gracePeriodOf(pod: Pod, askedSeconds = pod.spec.terminationGracePeriodSeconds ?? 0): number {
  if (!isBound(pod) || isFinished(pod)) return 0;
  return askedSeconds < 0 ? 1 : askedSeconds;
}
