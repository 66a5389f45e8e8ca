import type { ResourceQuota } from '../../../model/objects/core.ts';
import { controllerOf, keyOf, type Labels, namespaceOf } from '../../../model/objects/meta.ts';
import type { Pod } from '../../../model/objects/pod.ts';
import type { PersistentVolumeClaim } from '../../../model/objects/storage.ts';
import { OwnerIndex, type Owners } from '../../../model/owners.ts';
import { podRequests } from '../../../model/requests.ts';
import { selects } from '../../../model/requirements.ts';
import type { Snapshot } from '../../../model/snapshot.ts';
import { TEMPLATE_HASH } from '../../../model/surge.ts';
import { groupBy, indexBy } from '../../../model/values/collections.ts';
import { LABEL } from '../../../model/values/names.ts';
import { parseAmount, parseResources, type Resources, sumResources } from '../../../model/values/resources.ts';

const SHARED_MODES = ['ReadWriteMany', 'ReadOnlyMany'];

/**
 * Says where a successor can run beside the pod that it replaces. The two are on different nodes, so host ports and
 * rules by hostname are no obstacle.
 */
export class SurgeSafety {
  readonly #owners: OwnerIndex;
  readonly #volumeClaims: ReadonlyMap<string, PersistentVolumeClaim>;
  readonly #quotasByNamespace: ReadonlyMap<string, ResourceQuota[]>;

  constructor(objects: Owners & Pick<Snapshot, 'persistentVolumeClaims' | 'resourceQuotas'>) {
    this.#owners = new OwnerIndex(objects);
    this.#volumeClaims = indexBy(objects.persistentVolumeClaims, keyOf);
    this.#quotasByNamespace = groupBy(objects.resourceQuotas, namespaceOf);
  }

  /** A clause that says why a pod cannot be surged, or undefined if it can. */
  obstacleTo(pod: Pod): string | undefined {
    return this.obstacleBesidesTopologyTo(pod) ?? obstacleInTopology(pod);
  }

  /** The same, for a pod whose successor has been given a place where its rules let the two run side by side. */
  obstacleBesidesTopologyTo(pod: Pod): string | undefined {
    return this.#inController(pod) ?? this.#inVolumes(pod) ?? this.#inQuotas(pod);
  }

  /** A pod that is known only by the name of its ReplicaSet is taken to be a Deployment's, with the default strategy. */
  #inController(pod: Pod): string | undefined {
    const replicaSet = this.#owners.replicaSetOf(pod);
    const kind = controllerOf(pod)?.kind;
    const isOfDeployment = replicaSet
      ? controllerOf(replicaSet)?.kind === 'Deployment'
      : kind === 'ReplicaSet' || kind === 'Deployment';
    if (!isOfDeployment) return 'only a Deployment can be made to start a successor first';
    const { type, rollingUpdate } = this.#owners.deploymentOf(pod)?.spec.strategy ?? {};
    if (type === 'Recreate') return 'its strategy is Recreate';
    return Number.parseInt(String(rollingUpdate?.maxSurge), 10) === 0 ? 'its maxSurge is 0' : undefined;
  }

  #inVolumes(pod: Pod): string | undefined {
    const names = (pod.spec.volumes ?? []).flatMap(
      ({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? [],
    );
    const exclusive = names.find((name) => {
      const modes = this.#volumeClaims.get(`${namespaceOf(pod)}/${name}`)?.spec.accessModes;
      return !modes?.some((mode) => SHARED_MODES.includes(mode));
    });
    return exclusive && `only one node can mount its volume claim ${exclusive}`;
  }

  /** A quota with scopes may not apply. If it does, no successor appears, and the move is called off. */
  #inQuotas(pod: Pod): string | undefined {
    for (const quota of this.#quotasByNamespace.get(namespaceOf(pod)) ?? []) {
      if (quota.spec?.scopes?.length || quota.spec?.scopeSelector) continue;
      const { hard = {}, used = {} } = quota.status ?? {};
      const needed = quotaUsageOf(pod);
      for (const [name, limit] of Object.entries(hard)) {
        const resource = name.replace(/^(requests|limits)\./, '');
        const amount = needed[name] ?? 0;
        if (amount > 0 && parseAmount(resource, used[name] ?? 0) + amount > parseAmount(resource, limit)) {
          return `ResourceQuota ${keyOf(quota)} has too little ${name} left for a second copy`;
        }
      }
    }
    return undefined;
  }
}

/** What a pod counts for, under each name that a ResourceQuota may use. */
function quotaUsageOf(pod: Pod): Resources {
  const requests = podRequests(pod);
  const limits = sumResources(pod.spec.containers.map(({ resources }) => parseResources(resources?.limits)));
  const prefixed = (prefix: string, amounts: Resources): Resources =>
    Object.fromEntries(Object.entries(amounts).map(([name, amount]) => [`${prefix}.${name}`, amount]));
  return { ...requests, ...prefixed('requests', requests), ...prefixed('limits', limits), 'count/pods': 1 };
}

/** The detached pod still counts in its zone, where it could keep its own successor out. */
export function obstacleInTopology({ metadata, spec }: Pod): string | undefined {
  const detachedLabels: Labels = Object.fromEntries(
    Object.entries(metadata.labels ?? {}).filter(([key]) => key !== TEMPLATE_HASH),
  );
  const rule = [
    ...(spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    ...(spec.topologySpreadConstraints ?? []).filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule'),
  ].find(
    ({ topologyKey, labelSelector, matchLabelKeys }) =>
      topologyKey !== LABEL.hostname &&
      !matchLabelKeys?.includes(TEMPLATE_HASH) &&
      selects(labelSelector, detachedLabels),
  );
  return rule && `its required rule on ${rule.topologyKey} would count it against its own successor`;
}
