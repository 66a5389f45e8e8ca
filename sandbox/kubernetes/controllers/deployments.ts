import { isFinished } from '../../../lib/model/pods.ts';
import { TEMPLATE_HASH } from '../../../lib/model/surge.ts';
import { sumBy } from '../../../lib/model/values/collections.ts';
import { byControllerUid } from '../indexes.ts';
import { nextGeneration, timestampOf } from '../revisions.ts';
import { type Deployment, NO_REPLICAS, type ReplicaSet, type ReplicaStatus, scaledAmount } from '../workload-kinds.ts';
import { hashOf, ownerOf, ownerReferenceTo, putStatus, workloadQueue } from './owners.ts';
import type { Controller, ControllerContext } from './work-queue.ts';

type Sizes = Map<ReplicaSet, number>;

/** Gives each Deployment a ReplicaSet for its template, and moves its replicas there by its strategy. */
export function deployments(context: ControllerContext): Controller {
  const { cluster, clock } = context;
  const { store } = cluster;
  const hasPods = ({ metadata }: ReplicaSet): boolean =>
    !store.where('Pod', byControllerUid, metadata.uid).every(isFinished);

  const enqueue = workloadQueue(context, 'Deployment', (deployment) => {
    const { replicas, template, strategy, minReadySeconds } = deployment.spec;
    const sets = store.where('ReplicaSet', byControllerUid, deployment.metadata.uid);
    const stored = sets.find(({ metadata }) => metadata.labels?.[TEMPLATE_HASH] === hashOf(template));
    const current = stored ?? replicaSetOf(deployment, cluster.nextUid(), clock.now());
    const old = sets.filter((set) => set !== current);
    const sizes: Sizes =
      strategy.type === 'Recreate'
        ? new Map([...old.map((set) => [set, 0] as const), [current, old.some(hasPods) ? 0 : replicas]])
        : rollingUpdateStep(deployment, current, old);

    for (const [set, size] of sizes) {
      const spec = { ...set.spec, replicas: size, ...(set === current && { minReadySeconds }) };
      if (!sets.includes(set)) store.put('ReplicaSet', { ...set, spec });
      else if (size !== set.spec.replicas || spec.minReadySeconds !== set.spec.minReadySeconds) {
        store.put('ReplicaSet', nextGeneration({ ...set, spec }));
      }
    }
    const total = (field: keyof ReplicaStatus): number => sumBy(sets, ({ status }) => status[field]);
    const status = {
      replicas: total('replicas'),
      readyReplicas: total('readyReplicas'),
      availableReplicas: total('availableReplicas'),
    };
    putStatus(store, 'Deployment', deployment, status);
    return [];
  });

  return ({ kind, before, after }) => {
    if (kind === 'Deployment' && before?.spec !== after?.spec) enqueue(after);
    if (kind === 'ReplicaSet') enqueue(ownerOf(store, 'Deployment', after));
    if (kind === 'Pod' && !after) {
      const deployment = ownerOf(store, 'Deployment', ownerOf(store, 'ReplicaSet', before));
      if (deployment?.spec.strategy.type === 'Recreate') enqueue(deployment);
    }
  };
}

/** The ReplicaSet for a Deployment's present template, with no replicas yet. */
export function replicaSetOf(deployment: Deployment, uid: string, now: number): ReplicaSet {
  const { name, namespace } = deployment.metadata;
  const { selector, template, minReadySeconds } = deployment.spec;
  const hash = hashOf(template);
  const labels = { ...template.metadata?.labels, [TEMPLATE_HASH]: hash };
  const ownerReferences = [ownerReferenceTo('Deployment', deployment)];
  return {
    metadata: {
      name: `${name}-${hash}`,
      namespace,
      uid,
      generation: 1,
      creationTimestamp: timestampOf(now),
      labels,
      ownerReferences,
    },
    spec: {
      replicas: 0,
      minReadySeconds,
      selector: { ...selector, matchLabels: { ...selector.matchLabels, [TEMPLATE_HASH]: hash } },
      template: { ...template, metadata: { ...template.metadata, labels } },
    },
    status: NO_REPLICAS,
  };
}

/** The next sizes: the current ReplicaSet grows if it may, and otherwise the old ones shrink. */
function rollingUpdateStep({ spec }: Deployment, current: ReplicaSet, old: readonly ReplicaSet[]): Sizes {
  const { maxSurge = '25%', maxUnavailable = '25%' } = spec.strategy.rollingUpdate ?? {};
  const surge = scaledAmount(maxSurge, spec.replicas, Math.ceil);
  const unavailable = Math.max(scaledAmount(maxUnavailable, spec.replicas, Math.floor), surge === 0 ? 1 : 0);
  const total = sumBy([current, ...old], (set) => set.spec.replicas);
  const size = Math.min(spec.replicas, current.spec.replicas + Math.max(0, spec.replicas + surge - total));
  const sizes: Sizes = new Map([[current, size]]);
  if (size !== current.spec.replicas) return sizes;

  const availableIn = (set: ReplicaSet): number => Math.min(set.spec.replicas, set.status.availableReplicas);
  const minAvailable = spec.replicas - unavailable;
  // Replicas that are not available go first, since losing them costs nothing.
  let removable = Math.max(0, total - minAvailable - (size - availableIn(current)));
  let spare = Math.max(0, sumBy([current, ...old], availableIn) - minAvailable);
  for (const set of old) {
    const unhealthy = Math.min(removable, set.spec.replicas - availableIn(set));
    const healthy = Math.min(spare, availableIn(set));
    removable -= unhealthy;
    spare -= healthy;
    sizes.set(set, set.spec.replicas - unhealthy - healthy);
  }
  return sizes;
}
