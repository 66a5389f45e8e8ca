import type { MemoryCluster } from '../../../sandbox/kubernetes/memory-cluster.ts';
import type { NodeTemplate } from '../../model/api/node-template.ts';
import { amiFamilyOf } from '../../model/api/node-template.ts';
import type { Kind, ObjectOf } from '../../model/kinds.ts';
import { isDeleting, namespaceOf } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { isDaemonPod, isStaticPod } from '../../model/pods.ts';
import { messageOf, UserError } from '../../model/values/errors.ts';
import { PRIORITY_CONFIG_MAP } from '../../model/values/names.ts';
import { defaultTemplate } from '../input/defaults.ts';
import type { Input } from '../input/expand.ts';

/** The input's pods as they would be on a cluster with no nodes. */
export function pendingPods({ snapshot }: Input): Pod[] {
  return snapshot.pods
    .filter((pod) => !isDaemonPod(pod) && !isStaticPod(pod) && !isDeleting(pod))
    .map(({ metadata, spec }) => ({ metadata, spec: spec.nodeName ? { ...spec, nodeName: undefined } : spec }));
}

/** Puts the input into an empty cluster. Its Nodes and claims are left out. */
export async function populateCluster(
  cluster: MemoryCluster,
  { snapshot, settings }: Input,
  pods: readonly Pod[],
): Promise<void> {
  const add = async <K extends Kind>(kind: K, objects: readonly ObjectOf<K>[]): Promise<void> => {
    for (const object of objects) {
      const { name, namespace, labels, annotations, ownerReferences } = object.metadata;
      if (kind === 'Namespace' && cluster.store.find(kind, { name })) continue;
      cluster.ensureNamespace(namespaceOf(object));
      const metadata = { name, namespace, labels, annotations, ownerReferences };
      await cluster.create(kind, { ...object, metadata }).catch((cause: unknown) => {
        throw new UserError(`${kind} ${name} was refused: ${messageOf(cause)}`, { cause });
      });
    }
  };
  const { priorities } = snapshot;
  await add('Namespace', snapshot.namespaces);
  await add('Settings', [{ metadata: { name: 'default' }, spec: settings }]);
  await add('ConfigMap', priorities === undefined ? [] : [{ metadata: PRIORITY_CONFIG_MAP, data: { priorities } }]);
  await add('NodeTemplate', snapshot.nodeTemplates.map(forSandbox));
  await add('Provisioner', snapshot.provisioners);
  await add('StorageClass', snapshot.storageClasses);
  await add('PersistentVolume', snapshot.persistentVolumes);
  await add('PersistentVolumeClaim', snapshot.persistentVolumeClaims);
  await add('PodDisruptionBudget', snapshot.podDisruptionBudgets);
  await add('DaemonSet', snapshot.daemonSets);
  await add('Pod', pods);
}

/** The user's selectors, role and images name things in their own account, so the sandbox's take their place. */
export function forSandbox({ metadata, spec }: NodeTemplate): NodeTemplate {
  const family = amiFamilyOf(spec);
  const alias = family === 'Bottlerocket' ? 'bottlerocket@latest' : 'al2023@latest';
  const own = { ...defaultTemplate(metadata.name).spec, amiSelectorTerms: [{ alias }] };
  const userData = family === 'Custom' ? undefined : spec.userData;
  return { metadata, spec: { ...spec, ...own, amiFamily: undefined, instanceProfile: undefined, userData } };
}
