import type { SimulatedWorkload } from '../../../sandbox/simulate/scenario.ts';
import { controllerOf, namespaceOf } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { groupBy } from '../../model/values/collections.ts';

/** A controller sets these on each pod, so they are no part of its template. */
const CONTROLLER_LABELS = [
  'pod-template-hash',
  'controller-revision-hash',
  'statefulset.kubernetes.io/pod-name',
  'apps.kubernetes.io/pod-index',
];

type Identity = { kind: SimulatedWorkload['kind']; name: string };

/** The workloads that are known only by their pods, as in a dump of a cluster, and the pods that none can stand for. */
export function impliedWorkloads(pods: readonly Pod[]): { workloads: SimulatedWorkload[]; leftOut: Pod[] } {
  const known = pods.flatMap((pod) => {
    const identity = identityOf(pod);
    return identity ? { ...identity, pod } : [];
  });
  const groups = groupBy(known, ({ kind, name, pod }) => `${namespaceOf(pod)}/${kind}/${name}`);
  const workloads = [...groups.values()].map((replicas): SimulatedWorkload => {
    const [{ kind, name, pod }] = replicas;
    const all = Object.entries(pod.metadata.labels ?? {});
    const labels = Object.fromEntries(all.filter(([key]) => !CONTROLLER_LABELS.includes(key)));
    return {
      kind,
      metadata: { name, namespace: namespaceOf(pod) },
      replicas: replicas.length,
      template: {
        metadata: { labels, annotations: pod.metadata.annotations },
        spec: { ...pod.spec, nodeName: undefined },
      },
      claimTemplates: [],
      firstOrdinal: 0,
    };
  });
  return { workloads, leftOut: pods.filter((pod) => !identityOf(pod)) };
}

function identityOf(pod: Pod): Identity | undefined {
  const owner = controllerOf(pod);
  if (!owner) return { kind: 'Pod', name: pod.metadata.name };
  if (owner.kind === 'ReplicaSet') {
    // A Deployment names its ReplicaSets NAME-HASH.
    const suffix = `-${pod.metadata.labels?.['pod-template-hash']}`;
    return owner.name.endsWith(suffix)
      ? { kind: 'Deployment', name: owner.name.slice(0, -suffix.length) }
      : { kind: 'ReplicaSet', name: owner.name };
  }
  // Each pod of a StatefulSet has claims of its own, whose template a pod does not show.
  const hasClaims = pod.spec.volumes?.some(({ persistentVolumeClaim }) => persistentVolumeClaim);
  return owner.kind === 'StatefulSet' && !hasClaims ? { kind: 'StatefulSet', name: owner.name } : undefined;
}
