import { controllerOf, isDeleting, keyOf, namespaceOf } from '../model/objects/meta.ts';
import type { Pod, Toleration } from '../model/objects/pod.ts';
import type { DaemonSet } from '../model/objects/workloads.ts';
import { isFinished } from '../model/pods.ts';
import { podRequests } from '../model/requests.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { formatResources, maxResources } from '../model/values/resources.ts';
import { hostPortsOf } from './host-ports.ts';
import type { NodeLike } from './node-facts.ts';
import { admits } from './node-rules.ts';
import type { PodInfo } from './shapes.ts';

function tolerate(condition: string, effect: string): Toleration {
  return { key: `node.kubernetes.io/${condition}`, operator: 'Exists', effect };
}

const ADDED_BY_CONTROLLER = [
  tolerate('not-ready', 'NoExecute'),
  tolerate('unreachable', 'NoExecute'),
  tolerate('disk-pressure', 'NoSchedule'),
  tolerate('memory-pressure', 'NoSchedule'),
  tolerate('pid-pressure', 'NoSchedule'),
  tolerate('unschedulable', 'NoSchedule'),
];
const ADDED_FOR_HOST_NETWORK = [...ADDED_BY_CONTROLLER, tolerate('network-unavailable', 'NoSchedule')];

/** For each DaemonSet, the pod that it would start on a new node, named as the DaemonSet is. */
export function daemonPods({ daemonSets, pods }: Pick<Snapshot, 'daemonSets' | 'pods'>): Pod[] {
  if (daemonSets.length === 0) return [];
  const newest = newestByDaemonSet(pods);
  return daemonSets.filter((set) => !isDeleting(set)).map((set) => daemonPod(set, newest.get(keyOf(set))));
}

/** The daemons that would run on a node. */
export function daemonsOn(daemons: readonly PodInfo[], node: NodeLike): PodInfo[] {
  return daemons.filter(
    ({ pod, shape }) => (!pod.spec.nodeName || pod.spec.nodeName === node.name) && admits(shape.nodeRules, node),
  );
}

function newestByDaemonSet(pods: readonly Pod[]): Map<string, Pod> {
  const rank = ({ metadata }: Pod): string => [metadata.creationTimestamp, metadata.name].join(' ');
  const newest = new Map<string, Pod>();
  for (const pod of pods) {
    const owner = controllerOf(pod);
    if (owner?.kind !== 'DaemonSet' || isFinished(pod)) continue;
    const key = `${namespaceOf(pod)}/${owner.name}`;
    const known = newest.get(key);
    if (!known || rank(pod) > rank(known)) newest.set(key, pod);
  }
  return newest;
}

/** Admission may raise a pod's requests above its template's, so a live pod supplies the size, and nothing else. */
function daemonPod(daemonSet: DaemonSet, live: Pod | undefined): Pod {
  const { name, uid } = daemonSet.metadata;
  const { metadata, spec } = daemonSet.spec.template;
  const { nodeName, nodeSelector, affinity, priority, tolerations = [] } = spec;
  const requests = maxResources([podRequests({ spec }), live ? podRequests(live) : {}]);
  const ports = hostPortsOf(spec).map(({ ip, port, protocol }) => ({ hostIP: ip, hostPort: port, protocol }));
  return {
    metadata: {
      name,
      namespace: namespaceOf(daemonSet),
      labels: metadata?.labels,
      ownerReferences: [{ kind: 'DaemonSet', name, uid, controller: true }],
    },
    spec: {
      nodeName,
      nodeSelector,
      affinity,
      priority,
      tolerations: [...tolerations, ...(spec.hostNetwork ? ADDED_FOR_HOST_NETWORK : ADDED_BY_CONTROLLER)],
      containers: [{ resources: { requests: formatResources(requests) }, ports }],
    },
  };
}
