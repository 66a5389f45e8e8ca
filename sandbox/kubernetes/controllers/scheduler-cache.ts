import { isDeepStrictEqual } from 'node:util';
import type { Node } from '../../../lib/model/objects/node.ts';
import type { Pod } from '../../../lib/model/objects/pod.ts';
import { isFinished, workloadOf } from '../../../lib/model/pods.ts';
import { snapshotOf } from '../../../lib/model/snapshot.ts';
import { getOrCreate } from '../../../lib/model/values/collections.ts';
import { ClusterState } from '../../../lib/scheduling/cluster-state.ts';
import { factsOf } from '../../../lib/scheduling/node-facts.ts';
import type { NodeState } from '../../../lib/scheduling/node-state.ts';
import { type PodInfo, type PodShape, PodShapes } from '../../../lib/scheduling/shapes.ts';
import { hasClaims } from '../../../lib/scheduling/volumes.ts';
import { byNodeName, byUid } from '../indexes.ts';
import type { ObjectStore, StoreChange } from '../store.ts';

export const KINDS_AFFECTING_SHAPES = ['Namespace', 'PersistentVolume', 'PersistentVolumeClaim', 'StorageClass'];

/** The nodes and their pods, kept from one round of scheduling to the next and brought up to date by what changed. */
export class SchedulerCache {
  readonly cluster = new ClusterState();
  readonly #store: ObjectStore;
  readonly #shapes: PodShapes;
  /** The rules about other pods that `#shapes` was made with. It can learn no further ones. */
  readonly #knownRules: Set<string | undefined>;
  readonly #placed = new Map<string | undefined, { podInfo: PodInfo; node: NodeState }>();
  /** By the name of their workload, the pods that are placed and their nodes. */
  readonly #byWorkload = new Map<string, Map<PodInfo, NodeState>>();
  readonly #changedNodes: Set<string>;
  readonly #changedPods = new Set<string | undefined>();

  constructor(store: ObjectStore) {
    const pods = store.all('Pod');
    this.#store = store;
    this.#shapes = new PodShapes(
      snapshotOf({
        pods,
        namespaces: store.all('Namespace'),
        persistentVolumes: store.all('PersistentVolume'),
        persistentVolumeClaims: store.all('PersistentVolumeClaim'),
        storageClasses: store.all('StorageClass'),
      }),
    );
    this.#knownRules = new Set([undefined, ...pods.map(rulesKeyOf)]);
    this.#changedNodes = new Set(store.all('Node').map(({ metadata }) => metadata.name));
  }

  /** Notes a change. False if it can alter the shapes of other pods, so that this cache must be thrown away. */
  absorb({ kind, before, after }: StoreChange): boolean {
    const metadata = (after ?? before)?.metadata;
    if (metadata && (kind === 'CSINode' || (kind === 'Node' && differsForScheduling(before, after)))) {
      this.#changedNodes.add(metadata.name);
    }
    if (kind !== 'Pod') return !KINDS_AFFECTING_SHAPES.includes(kind);
    this.#changedPods.add(metadata?.uid);
    if (before?.spec === after?.spec && before?.metadata.labels === after?.metadata.labels) return true;
    if ([before, after].some((pod) => pod && hasClaims(pod))) return false;
    return !after || this.#knownRules.has(rulesKeyOf(after));
  }

  refresh(): void {
    for (const name of this.#changedNodes) this.#refreshNode(name);
    this.#changedNodes.clear();
    for (const uid of this.#changedPods) {
      this.#unplace(uid);
      const [pod] = this.#store.where('Pod', byUid, uid);
      const node = pod?.spec.nodeName && this.cluster.nodes.get(pod.spec.nodeName);
      if (pod && node && !isFinished(pod)) this.#place(this.podInfoOf(pod), node);
    }
    this.#changedPods.clear();
  }

  podInfoOf(pod: Pod): PodInfo {
    return { pod, shape: this.#shapes.of(pod) };
  }

  /** A shape with all its preferences as hard rules, then with ever fewer, and last the shape itself. */
  variantsOf(shape: PodShape): PodShape[] {
    return this.#shapes.variantsOf(shape, false).map((variant) => variant.shape);
  }

  /** The pods that have the same controller as this one. */
  siblingsByNode(pod: Pod): Map<NodeState, PodInfo[]> {
    const byNode = new Map<NodeState, PodInfo[]>();
    for (const [podInfo, node] of this.#byWorkload.get(workloadOf(pod)) ?? [])
      getOrCreate(byNode, node, (): PodInfo[] => []).push(podInfo);
    return byNode;
  }

  /** Counts a pod on a node ahead of its binding. The next refresh finds out whether it was bound. */
  assume(podInfo: PodInfo, node: NodeState): void {
    this.#place(podInfo, node);
    this.#changedPods.add(podInfo.pod.metadata.uid);
  }

  #refreshNode(name: string): void {
    const stale = this.cluster.nodes.get(name);
    if (stale) {
      for (const { pod } of [...stale.pods]) this.#unplace(pod.metadata.uid);
      this.cluster.removeNode(stale);
    }
    const node = this.#store.find('Node', { name });
    if (!node) return;
    this.cluster.addNode(factsOf(node, this.#store.find('CSINode', { name })));
    for (const { metadata } of this.#store.where('Pod', byNodeName, name)) this.#changedPods.add(metadata.uid);
  }

  #place(podInfo: PodInfo, node: NodeState): void {
    this.cluster.place(podInfo, node);
    this.#placed.set(podInfo.pod.metadata.uid, { podInfo, node });
    getOrCreate(this.#byWorkload, workloadOf(podInfo.pod), () => new Map()).set(podInfo, node);
  }

  #unplace(uid: string | undefined): void {
    const placed = this.#placed.get(uid);
    if (!placed) return;
    this.cluster.unplace(placed.podInfo, placed.node);
    this.#byWorkload.get(workloadOf(placed.podInfo.pod))?.delete(placed.podInfo);
    this.#placed.delete(uid);
  }
}

export function differsForScheduling(before: Node | undefined, after: Node | undefined): boolean {
  const fieldsOf = (node: Node | undefined): unknown =>
    node && [node.metadata.labels, node.spec, node.status?.allocatable];
  return !isDeepStrictEqual(fieldsOf(before), fieldsOf(after));
}

/** Equal for pods whose rules about other pods count the same pods on the same nodes. Undefined for a pod with none. */
function rulesKeyOf({ metadata, spec }: Pod): string | undefined {
  const { affinity, topologySpreadConstraints, nodeSelector, tolerations } = spec;
  if (!affinity?.podAffinity && !affinity?.podAntiAffinity && !topologySpreadConstraints) return undefined;
  const rules = JSON.stringify([metadata.namespace, affinity, topologySpreadConstraints, nodeSelector, tolerations]);
  return /matchLabelKeys/.test(rules) ? rules + JSON.stringify(metadata.labels) : rules;
}
