import type { Provisioner } from '../../model/api/provisioner.ts';
import type { SettingsSpec } from '../../model/api/settings.ts';
import { controllerOf, keyOf, type Labels, namespaceOf } from '../../model/objects/meta.ts';
import type { Node } from '../../model/objects/node.ts';
import type { Pod } from '../../model/objects/pod.ts';
import type { DaemonSet } from '../../model/objects/workloads.ts';
import { isBound, isDaemonPod } from '../../model/pods.ts';
import { labelValue } from '../../model/requirements.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { required } from '../../model/values/assert.ts';
import { groupBy, indexBy } from '../../model/values/collections.ts';
import { LABEL } from '../../model/values/names.ts';
import { isHealthy } from '../disruption/rules/pdbs.ts';

/* What lets a preview make sense of nodes that something else launched, and of a dump that holds only nodes and pods. */

const POOL_LABELS = [
  LABEL.provisioner,
  LABEL.nodePool,
  LABEL.provisionerName,
  'eks.amazonaws.com/nodegroup',
  'alpha.eksctl.io/nodegroup-name',
  'kops.k8s.io/instancegroup',
];

/** The provisioner, NodePool or node group that a node came from. */
export function poolNameOf(labels: Labels): string | undefined {
  return POOL_LABELS.map((key) => labelValue(labels, key)).find((name) => name !== undefined);
}

/** Gives Karpenter's nodes to the provisioners of their NodePools' names, unless Karpenter is to keep them. */
export function withKarpentersNodes(snapshot: Snapshot, { coexistence }: SettingsSpec): Snapshot {
  if (coexistence) return snapshot;
  const provisioners: ReadonlyMap<string | undefined, Provisioner> = indexBy(
    snapshot.provisioners,
    ({ metadata }) => metadata.name,
  );
  const adopted = (node: Node): Node => {
    const { labels = {} } = node.metadata;
    const name = provisioners.get(labels[LABEL.nodePool] ?? labels[LABEL.provisionerName])?.metadata.name;
    return name ? { ...node, metadata: { ...node.metadata, labels: { [LABEL.provisioner]: name, ...labels } } } : node;
  };
  return { ...snapshot, nodes: snapshot.nodes.map(adopted) };
}

/** Adds what a dump leaves out, and its running pods show to exist. */
export function withImpliedObjects(snapshot: Snapshot): Snapshot {
  return withImpliedReadiness(withImpliedVolumes(withImpliedDaemonSets(snapshot)));
}

/** Adds the DaemonSets that are known only by their pods, so that new nodes leave room for them. */
function withImpliedDaemonSets(snapshot: Snapshot): Snapshot {
  const sets = indexBy(snapshot.daemonSets, keyOf);
  for (const pod of snapshot.pods.filter(isDaemonPod)) {
    const metadata = {
      name: required(controllerOf(pod), `the DaemonSet of pod ${keyOf(pod)}`).name,
      namespace: namespaceOf(pod),
    };
    // Its controller has replaced the template's node affinity with one that names the pod's own node.
    const spec = { ...pod.spec, nodeName: undefined, affinity: undefined };
    const implied: DaemonSet = { metadata, spec: { template: { metadata: { labels: pod.metadata.labels }, spec } } };
    if (!sets.has(keyOf(implied))) sets.set(keyOf(implied), implied);
  }
  return { ...snapshot, daemonSets: [...sets.values()] };
}

/** A volume that is known only by the pods that mount it is taken to be tied to the zones that they run in. */
function withImpliedVolumes(snapshot: Snapshot): Snapshot {
  const claims = indexBy(snapshot.persistentVolumeClaims, keyOf);
  const volumes = indexBy(snapshot.persistentVolumes, ({ metadata }) => metadata.name);
  const zones = new Map<string | undefined, string | undefined>(
    snapshot.nodes.map(({ metadata }) => [metadata.name, metadata.labels?.[LABEL.zone]]),
  );
  const mounts = snapshot.pods.filter(isBound).flatMap((pod) =>
    (pod.spec.volumes ?? []).flatMap(({ persistentVolumeClaim }) => {
      if (!persistentVolumeClaim) return [];
      const metadata = { name: persistentVolumeClaim.claimName, namespace: namespaceOf(pod) };
      return { metadata, zone: zones.get(pod.spec.nodeName) };
    }),
  );
  for (const [key, users] of groupBy(mounts, keyOf)) {
    const claim = claims.get(key) ?? { metadata: users[0].metadata, spec: { volumeName: key } };
    const name = claim.spec.volumeName;
    claims.set(key, claim);
    if (!name || volumes.has(name)) continue;
    const values = [...new Set(users.flatMap(({ zone }) => zone ?? []))];
    const nodeSelectorTerms = [{ matchExpressions: [{ key: LABEL.zone, operator: 'In' as const, values }] }];
    const spec = values.length > 0 ? { nodeAffinity: { required: { nodeSelectorTerms } } } : {};
    volumes.set(name, { metadata: { name }, spec });
  }
  return { ...snapshot, persistentVolumeClaims: [...claims.values()], persistentVolumes: [...volumes.values()] };
}

/** A pod that was written by hand has no conditions, and is taken to be Ready. */
function withImpliedReadiness(snapshot: Snapshot): Snapshot {
  const ready = (pod: Pod): Pod =>
    isHealthy(pod) && !pod.status?.conditions
      ? { ...pod, status: { ...pod.status, conditions: [{ type: 'Ready', status: 'True' }] } }
      : pod;
  return { ...snapshot, pods: snapshot.pods.map(ready) };
}
