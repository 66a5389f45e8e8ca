import type { Pod } from '../../../lib/model/objects/pod.ts';
import type { Snapshot } from '../../../lib/model/snapshot.ts';
import { getOrCreate } from '../../../lib/model/values/collections.ts';
import { type PodInfo, PodShapes } from '../../../lib/scheduling/shapes.ts';
import { hasClaims } from '../../../lib/scheduling/volumes.ts';
import type { StoreChange } from '../store.ts';

export const KINDS_AFFECTING_SHAPES = ['Namespace', 'PersistentVolume', 'PersistentVolumeClaim', 'StorageClass'];

/** The shapes of stored pods, which never change, kept from one round of scheduling to the next. */
export class ShapeCache {
  readonly shapes: PodShapes;
  readonly #podInfos = new WeakMap<Pod, PodInfo>();

  constructor(snapshot: Snapshot) {
    this.shapes = new PodShapes(snapshot);
  }

  podInfoOf(pod: Pod): PodInfo {
    return getOrCreate(this.#podInfos, pod, () => ({ pod, shape: this.shapes.of(pod) }));
  }
}

/** Whether a change can alter the shape of a pod that it does not touch. */
export function invalidatesShapes({ kind, before, after }: StoreChange): boolean {
  if (kind !== 'Pod') return KINDS_AFFECTING_SHAPES.includes(kind);
  if (!after || (before && before.metadata.labels === after.metadata.labels)) return false;
  const { affinity, topologySpreadConstraints } = after.spec;
  return Boolean(affinity?.podAffinity || affinity?.podAntiAffinity || topologySpreadConstraints) || hasClaims(after);
}
