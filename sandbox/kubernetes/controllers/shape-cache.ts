import type { Pod } from '../../../lib/model/objects/pod.ts';
import type { Snapshot } from '../../../lib/model/snapshot.ts';
import { getOrCreate } from '../../../lib/model/values/collections.ts';
import { type PodInfo, PodShapes } from '../../../lib/scheduling/shapes.ts';
import { hasClaims } from '../../../lib/scheduling/volumes.ts';
import type { StoreChange } from '../store.ts';

export const SHAPING_KINDS = ['Namespace', 'PersistentVolume', 'PersistentVolumeClaim', 'StorageClass'];

/** The shapes of stored pods, which never change, kept from one round of scheduling to the next. */
export class ShapeCache {
  readonly shapes: PodShapes;
  readonly #residents = new WeakMap<Pod, PodInfo>();

  constructor(snapshot: Snapshot) {
    this.shapes = new PodShapes(snapshot);
  }

  residentOf(pod: Pod): PodInfo {
    return getOrCreate(this.#residents, pod, () => ({ pod, shape: this.shapes.of(pod) }));
  }
}

/** Whether a change can alter the shape of a pod that it does not touch. */
export function outdatesShapes({ kind, before, after }: StoreChange): boolean {
  if (kind !== 'Pod') return SHAPING_KINDS.includes(kind);
  if (!after || (before && before.metadata.labels === after.metadata.labels)) return false;
  const { affinity, topologySpreadConstraints } = after.spec;
  return Boolean(affinity?.podAffinity || affinity?.podAntiAffinity || topologySpreadConstraints) || hasClaims(after);
}
