import { controllerOf, type KubernetesObject } from '../../lib/model/objects/meta.ts';
import type { Pod } from '../../lib/model/objects/pod.ts';
import { getOrCreate } from '../../lib/model/values/collections.ts';
import type { IndexKey } from './table.ts';

/* Keys for `ObjectStore.where`. */

export const byNodeName: IndexKey<Pod> = ({ spec }) => spec.nodeName || undefined;

export const byControllerUid: IndexKey<KubernetesObject> = (object) => controllerOf(object)?.uid;

export const byUid: IndexKey<KubernetesObject> = ({ metadata }) => metadata.uid;

export const byNamespace: IndexKey<KubernetesObject> = ({ metadata }) => metadata.namespace;

const labelIndexes = new Map<string, IndexKey<KubernetesObject>>();

export function byLabel(key: string): IndexKey<KubernetesObject> {
  return getOrCreate(labelIndexes, key, () => (object: KubernetesObject) => object.metadata.labels?.[key]);
}
