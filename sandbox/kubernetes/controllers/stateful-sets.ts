import { isDeleting } from '../../../lib/model/objects/meta.ts';
import type { Pod } from '../../../lib/model/objects/pod.ts';
import { isFinished } from '../../../lib/model/pods.ts';
import { byControllerUid } from '../indexes.ts';
import type { StatefulSet } from '../workload-kinds.ts';
import { availableTimeOf, countReplicas, hashOf, ownerOf, podOf, putStatus, workloadQueue } from './owners.ts';
import { awaitWrites, type Controller, type ControllerContext } from './work-queue.ts';

const REVISION = 'controller-revision-hash';
const POD_INDEX = 'apps.kubernetes.io/pod-index';

/** An ordinal whose pod is to be made, or a pod that is to be deleted. */
type Step = { create: number } | { delete: Pod };

/** Keeps one pod for each ordinal of a StatefulSet. A successor has the same name, so it waits until the old pod is gone. */
export function statefulSets(context: ControllerContext): Controller {
  const { cluster, clock } = context;
  const { store } = cluster;

  const createPod = async (set: StatefulSet, ordinal: number): Promise<void> => {
    const pod = statefulPodOf(set, ordinal);
    const { name, namespace } = pod.metadata;
    const claims = set.spec.volumeClaimTemplates.map(({ metadata, spec }) => {
      const labels = { ...metadata.labels, ...set.spec.selector.matchLabels };
      return {
        metadata: { name: `${metadata.name}-${name}`, namespace, labels, annotations: metadata.annotations },
        spec,
      };
    });
    const missing = claims.filter(({ metadata }) => !store.find('PersistentVolumeClaim', metadata));
    await awaitWrites(missing.map((claim) => cluster.create('PersistentVolumeClaim', claim)));
    await cluster.create('Pod', pod);
  };

  const enqueue = workloadQueue(context, 'StatefulSet', (set) => {
    const pods = store.where('Pod', byControllerUid, set.metadata.uid);
    const { status, changesAt } = countReplicas(pods, set.spec.minReadySeconds, clock.now());
    putStatus(store, 'StatefulSet', set, status);
    enqueue(set, changesAt);
    return nextSteps(set, pods, clock.now()).map((step) =>
      'create' in step ? createPod(set, step.create) : cluster.delete('Pod', step.delete.metadata),
    );
  });

  return ({ kind, before, after }) => {
    if (kind === 'StatefulSet' && before?.spec !== after?.spec) enqueue(after);
    if (kind === 'Pod') enqueue(ownerOf(store, 'StatefulSet', after ?? before));
  };
}

function nextSteps(set: StatefulSet, pods: readonly Pod[], now: number): Step[] {
  const { replicas, ordinals, podManagementPolicy, minReadySeconds } = set.spec;
  const isHealthy = (pod: Pod | undefined): boolean =>
    pod !== undefined && !isDeleting(pod) && availableTimeOf(pod, minReadySeconds) <= now;
  const byOrdinal = new Map(pods.map((pod) => [ordinalOf(pod), pod]));
  const wanted = Array.from({ length: replicas }, (_, i) => ordinals.start + i);
  const condemned = pods.filter((pod) => !wanted.includes(ordinalOf(pod))).sort((a, b) => ordinalOf(b) - ordinalOf(a));
  const remove = (pod: Pod): Step[] => (isDeleting(pod) ? [] : [{ delete: pod }]);
  const repair = (ordinal: number): Step[] => {
    const pod = byOrdinal.get(ordinal);
    if (!pod) return [{ create: ordinal }];
    return isFinished(pod) ? remove(pod) : [];
  };

  if (podManagementPolicy === 'Parallel') {
    const steps = [...wanted.flatMap(repair), ...condemned.flatMap(remove)];
    if (steps.length > 0) return steps;
  } else {
    const unhealthy = wanted.find((ordinal) => !isHealthy(byOrdinal.get(ordinal)));
    if (unhealthy !== undefined) return repair(unhealthy);
    const [highest, ...lower] = condemned;
    // An unhealthy pod is removed only if it is the lowest that is unhealthy.
    if (highest) return isHealthy(highest) || lower.every(isHealthy) ? remove(highest) : [];
  }

  // A rolling update replaces one pod at a time, from the highest ordinal down.
  for (const ordinal of wanted.toReversed()) {
    const pod = byOrdinal.get(ordinal);
    if (pod && pod.metadata.labels?.[REVISION] !== revisionOf(set)) return remove(pod);
    if (!isHealthy(pod)) break;
  }
  return [];
}

function ordinalOf({ metadata: { name } }: Pod): number {
  return Number(name.slice(name.lastIndexOf('-') + 1));
}

function revisionOf({ metadata, spec }: StatefulSet): string {
  return `${metadata.name}-${hashOf(spec.template)}`;
}

export function statefulPodOf(set: StatefulSet, ordinal: number): Pod {
  const name = `${set.metadata.name}-${ordinal}`;
  const { metadata, spec } = podOf('StatefulSet', set, name);
  const identity = {
    [REVISION]: revisionOf(set),
    [POD_INDEX]: String(ordinal),
    'statefulset.kubernetes.io/pod-name': name,
  };
  const claimed = set.spec.volumeClaimTemplates.map(({ metadata: { name: volume } }) => ({
    name: volume,
    persistentVolumeClaim: { claimName: `${volume}-${name}` },
  }));
  const others = (spec.volumes ?? []).filter((volume) => !claimed.some((each) => each.name === volume.name));
  return {
    metadata: { ...metadata, labels: { ...metadata.labels, ...identity } },
    spec: claimed.length > 0 ? { ...spec, volumes: [...claimed, ...others] } : spec,
  };
}
