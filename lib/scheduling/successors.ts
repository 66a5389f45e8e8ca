import { isDeleting } from '../model/objects/meta.ts';
import type { Container, Pod, PodSpec, PodTemplate, Toleration } from '../model/objects/pod.ts';
import type { NodeSelectorTerm } from '../model/objects/selectors.ts';
import type { StatefulSet } from '../model/objects/workloads.ts';
import { type OwnerIndex, ordinalOf } from '../model/owners.ts';
import { isBound } from '../model/pods.ts';
import { isResizeInfeasible, statusOfContainer } from '../model/requests.ts';
import { isSameJson } from '../model/values/json.ts';
import { parseQuantity } from '../model/values/quantity.ts';
import type { ResourceList } from '../model/values/resources.ts';

/*
 * A successor is made from a template and then changed by admission, which Dovetail cannot run. The running pod shows
 * what admission did last time. So where the two differ and the cause is not known, a successor is taken to need both.
 */

const REVISION = 'controller-revision-hash';

/** A pod that does not exist yet. Each of its generic ephemeral volumes will be a new one. */
interface Successor extends Pod {
  isSuccessor: true;
}

export function isSuccessor(pod: Pod): pod is Successor {
  return 'isSuccessor' in pod;
}

/** The pod that would be started in this one's place, under this one's name. If nothing would differ, the pod itself. */
export function successorOf(pod: Pod, owners: OwnerIndex): Pod {
  let { spec, status } = pod;
  let { labels } = pod.metadata;
  if (isBound(pod)) {
    const { own, others, revision } = templatesOf(pod, owners);
    // The API server raises a pod's generation when it is resized. Older ones give pods no generation.
    const isAsCreated = pod.metadata.generation === 1;
    const sizes = own && !isAsCreated ? [own, ...others] : others;
    for (const template of sizes) spec = withSizeOf(template.spec, { ...pod, spec });
    for (const template of others) {
      spec = withRulesOf(template.spec, spec, owners.statefulSetOf(pod));
      labels = { ...labels, ...template.metadata?.labels, ...(revision && { [REVISION]: revision }) };
    }
    if (own?.spec.schedulingGates?.length) spec = { ...spec, schedulingGates: own.spec.schedulingGates };
    if (sizes.length > 0) status = undefined;
  }
  const hasOwnVolumes = isBound(pod) && spec.volumes?.some(({ ephemeral }) => ephemeral);
  if (spec === pod.spec && !hasOwnVolumes && !isDeleting(pod)) return pod;
  const metadata = { ...pod.metadata, labels, deletionTimestamp: undefined };
  const successor: Successor = { metadata, spec, status, isSuccessor: true };
  return successor;
}

interface Templates {
  /** The one that the pod was made from, if its successor may be made from it too. */
  own?: PodTemplate;
  /** Those that the successor may be made from, and that the pod may not have been. */
  others: PodTemplate[];
  /** The successor's revision of its StatefulSet, if that is a new one. */
  revision?: string;
}

function templatesOf(pod: Pod, owners: OwnerIndex): Templates {
  const statefulSet = owners.statefulSetOf(pod);
  if (statefulSet) return statefulTemplatesOf(pod, statefulSet);
  const replicaSet = owners.replicaSetOf(pod);
  const deployment = owners.deploymentOf(pod);
  // A ReplicaSet's template can be edited in place. A Deployment makes a new ReplicaSet instead.
  if (!replicaSet || !deployment) {
    const template = (replicaSet ?? deployment)?.spec.template;
    return { others: template ? [template] : [] };
  }
  // During a rollout either ReplicaSet may be the one that starts the next pod.
  const isRollingOut = !deployment.spec.paused && owners.isOutdated(replicaSet);
  return { own: replicaSet.spec.template, others: isRollingOut ? [deployment.spec.template] : [] };
}

function statefulTemplatesOf(pod: Pod, { spec, status }: StatefulSet): Templates {
  const { template, updateStrategy, ordinals } = spec;
  const revision = pod.metadata.labels?.[REVISION];
  if (revision && revision === status?.updateRevision) return { own: template, others: [] };
  // A pod below the partition comes back at the current revision, whose template only the pod itself shows.
  const partition = updateStrategy?.type === 'OnDelete' ? 0 : (updateStrategy?.rollingUpdate?.partition ?? 0);
  const isHeldBack = ordinalOf(pod) < (ordinals?.start ?? 0) + partition;
  if (isHeldBack && revision && revision === status?.currentRevision) return { others: [] };
  return { others: [template], revision: status?.updateRevision };
}

/** The containers of both, each with the larger of its requests and with the host ports of both. */
function withSizeOf(template: PodSpec, pod: Pod): PodSpec {
  const merge = (wanted: readonly Container[], running: readonly Container[]): Container[] => [
    ...running.map((container) => {
      const { resources, ports = [] } = wanted.find(({ name }) => name === container.name) ?? {};
      const held = (isResizeInfeasible(pod) && statusOfContainer(container, pod)?.resources) || container.resources;
      const added = ports.filter((port) => !container.ports?.some((each) => isSameJson(each, port)));
      return {
        ...container,
        resources: { requests: larger(resources, held) },
        ports: [...(container.ports ?? []), ...added],
      };
    }),
    ...wanted.filter(({ name }) => !running.some((container) => container.name === name)),
  ];
  const { spec } = pod;
  const initContainers = merge(template.initContainers ?? [], spec.initContainers ?? []);
  return {
    ...spec,
    containers: merge(template.containers, spec.containers),
    initContainers: initContainers.length > 0 ? initContainers : undefined,
    resources: template.resources ? { requests: larger(template.resources, spec.resources) } : spec.resources,
  };
}

/** A missing request is filled from the limit, as the API server does. */
function larger(...both: Container['resources'][]): ResourceList {
  const largest: Record<string, ResourceList[string]> = {};
  for (const [name, amount] of both.flatMap((each) => Object.entries({ ...each?.limits, ...each?.requests }))) {
    if (parseQuantity(amount, 3) >= parseQuantity(largest[name] ?? 0, 3)) largest[name] = amount;
  }
  return largest;
}

/** The template's rules, and those of the pod on which the template is silent, since admission may have added them. */
function withRulesOf(template: PodSpec, spec: PodSpec, statefulSet: StatefulSet | undefined): PodSpec {
  const claimed = statefulSet?.spec.volumeClaimTemplates?.map(({ metadata }) => metadata.name);
  const volumes = (template.volumes ?? []).filter(({ name }) => !claimed?.includes(name));
  const affinity = template.affinity && { ...spec.affinity, ...template.affinity };
  if (affinity?.nodeAffinity) affinity.nodeAffinity = withRequiredOf(spec, affinity.nodeAffinity);
  return {
    ...spec,
    nodeSelector: template.nodeSelector ? { ...spec.nodeSelector, ...template.nodeSelector } : spec.nodeSelector,
    affinity: affinity ?? spec.affinity,
    topologySpreadConstraints: template.topologySpreadConstraints ?? spec.topologySpreadConstraints,
    tolerations: tolerationsOf(template, spec),
    volumes: [...volumes, ...(spec.volumes ?? []).filter(({ name }) => !volumes.some((it) => it.name === name))],
    hostNetwork: template.hostNetwork ?? spec.hostNetwork,
    overhead: template.overhead ?? spec.overhead,
    schedulerName: template.schedulerName ?? spec.schedulerName,
    schedulingGates: template.schedulingGates,
    resourceClaims: template.resourceClaims ?? spec.resourceClaims,
  };
}

type NodeAffinity = NonNullable<NonNullable<PodSpec['affinity']>['nodeAffinity']>;

/** Adds what the pod requires of the labels that a template's node affinity does not mention. */
function withRequiredOf({ affinity }: PodSpec, wanted: NodeAffinity): NodeAffinity {
  const present = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  const required = wanted.requiredDuringSchedulingIgnoredDuringExecution;
  if (!present || !required || isSameJson(present, required)) {
    return { ...wanted, requiredDuringSchedulingIgnoredDuringExecution: required ?? present };
  }
  const keys = new Set(required.nodeSelectorTerms.flatMap((term) => term.matchExpressions ?? []).map(({ key }) => key));
  const nodeSelectorTerms = required.nodeSelectorTerms.flatMap((term) =>
    present.nodeSelectorTerms.map(({ matchExpressions = [] }): NodeSelectorTerm => {
      const added = matchExpressions.filter(({ key }) => !keys.has(key));
      return { ...term, matchExpressions: [...(term.matchExpressions ?? []), ...added] };
    }),
  );
  return { ...wanted, requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } };
}

/** A toleration widens the choice, so of the pod's own only those count that Kubernetes itself is known to add. */
function tolerationsOf(template: PodSpec, spec: PodSpec): Toleration[] {
  const hasSameRuntime = spec.runtimeClassName !== undefined && spec.runtimeClassName === template.runtimeClassName;
  const isAdded = ({ key }: Toleration): boolean =>
    key !== undefined &&
    (key.startsWith('node.kubernetes.io/') ||
      spec.containers.some(({ resources }) => resources?.requests?.[key] !== undefined));
  const wanted = template.tolerations ?? [];
  const added = (spec.tolerations ?? []).filter(
    (toleration) => (hasSameRuntime || isAdded(toleration)) && !wanted.some((each) => isSameJson(each, toleration)),
  );
  return [...wanted, ...added];
}
