import { controllerOf, isDeleting, type KubernetesObject, keyOf, namespaceOf } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { selects } from '../../model/requirements.ts';
import { getOrCreate, groupBy, indexBy } from '../../model/values/collections.ts';
import { InputError } from './manifests/diagnostics.ts';
import { suggestion } from './manifests/spelling.ts';
import type { Workload } from './workloads.ts';

/** Replica counts by workload: `NAME`, `NAMESPACE/NAME` or `NAMESPACE/KIND/NAME`. */
export type ReplicaCounts = Readonly<Record<string, number>>;

const idOf = (object: KubernetesObject, kind: string, name: string): string => `${namespaceOf(object)}/${kind}/${name}`;
const ownId = (workload: Workload): string => idOf(workload, workload.kind, workload.metadata.name);

/** The workloads with other replica counts. Throws for a name that means none of them, or several. */
export function scaled(workloads: readonly Workload[], replicas: ReplicaCounts = {}): Workload[] {
  const counts = new Map<Workload, number>();
  const problems: string[] = [];
  for (const [name, count] of Object.entries(replicas)) {
    const named = workloads.filter((each) => [each.metadata.name, keyOf(each), ownId(each)].includes(name));
    const [workload] = named;
    if (named.length > 1) problems.push(`--replicas ${name}: could be ${named.slice(0, 5).map(ownId).join(' or ')}`);
    else if (workload) counts.set(workload, count);
    else {
      const known = workloads.flatMap((each) => [each.metadata.name, keyOf(each)]);
      problems.push(
        `--replicas ${name}: no Deployment, ReplicaSet, StatefulSet or Job has this name${suggestion(name, known)}`,
      );
    }
  }
  if (problems.length > 0) throw new InputError(problems);
  return workloads.map((workload) => ({ ...workload, replicas: counts.get(workload) ?? workload.replicas }));
}

/** The pods that each workload already has. A ReplicaSet whose Deployment is at hand is left out: they are one. */
export function podsByWorkload(workloads: readonly Workload[], pods: readonly Pod[]): Map<Workload, Pod[]> {
  const byId = indexBy(workloads, ownId);
  const rootOwnerOf = (workload: Workload): Workload => {
    const owner = controllerOf(workload);
    return (owner?.kind === 'Deployment' && byId.get(idOf(workload, owner.kind, owner.name))) || workload;
  };
  const roots = workloads.filter((workload) => rootOwnerOf(workload) === workload);
  const byNamespace = groupBy(roots, namespaceOf);

  const workloadOf = (pod: Pod): Workload | undefined => {
    const owner = controllerOf(pod);
    if (!owner) return byNamespace.get(namespaceOf(pod))?.find((workload) => adopts(workload, pod));
    const direct = byId.get(idOf(pod, owner.kind, owner.name));
    if (direct || owner.kind !== 'ReplicaSet') return direct && rootOwnerOf(direct);
    // `kubectl get deployments,pods` leaves out the ReplicaSet between them, which is named DEPLOYMENT-HASH.
    return byId.get(idOf(pod, 'Deployment', owner.name.replace(/-[^-]+$/, '')));
  };

  const existing = new Map<Workload, Pod[]>(roots.map((workload) => [workload, []]));
  for (const pod of pods) {
    const workload = isDeleting(pod) ? undefined : workloadOf(pod);
    if (workload) getOrCreate(existing, workload, () => []).push(pod);
  }
  return existing;
}

/** A pod written by hand has no owner. It counts as a replica if it is labelled and named like one. */
function adopts({ kind, metadata, selector }: Workload, pod: Pod): boolean {
  const isNamedAlike = kind === 'ReplicaSet' || pod.metadata.name.startsWith(`${metadata.name}-`);
  return isNamedAlike && selects(selector, pod.metadata.labels);
}
