import { z } from 'zod';
import type { Cluster, Ref } from '../../lib/controllers/ports/cluster.ts';
import { controllerOf, isDeleting } from '../../lib/model/objects/meta.ts';
import type { Pod } from '../../lib/model/objects/pod.ts';
import { byNodeName } from '../kubernetes/indexes.ts';
import type { Simulation } from '../simulation.ts';
import type { PodLedger } from './pod-ledger.ts';

/* Finds every way in which Dovetail ends a pod by watching its calls, so that the count rests on nothing it reports. */

type Store = Simulation['cluster']['store'];

const terminationSchema = z.object({ InstanceIds: z.array(z.string()) });

/** The functions' view of the cluster, with each pod that they evict, delete or make surplus put into the ledger. */
export function countingEvictions(cluster: Cluster, store: Store, ledger: PodLedger): Cluster {
  const prepare = (ref: Ref): (() => void) | undefined => {
    const pod = store.find('Pod', ref);
    return pod && ledger.prepareEviction(pod, reasonFor(store, pod));
  };
  return {
    ...cluster,
    async evict(pod) {
      const count = prepare(pod.metadata);
      const eviction = await cluster.evict(pod);
      if (eviction.outcome === 'Evicted') count?.();
      return eviction;
    },
    async delete(kind, ref, options) {
      const count = kind === 'Pod' ? prepare(ref) : undefined;
      await cluster.delete(kind, ref, options);
      count?.();
    },
    async patch(kind, ref, patch) {
      const before = kind === 'Pod' ? store.find('Pod', ref) : undefined;
      const after = await cluster.patch(kind, ref, patch);
      if (before && controllerOf(before) && !controllerOf(after)) ledger.noteSurge(before);
      const isGivenBack = before && !controllerOf(before) && controllerOf(after) && !isDeleting(after);
      if (isGivenBack) ledger.countSurplus(before, 'CalledOff');
      return after;
    },
  };
}

/** The pods on an instance end with it: as evictions if Dovetail terminated it, and otherwise as interruptions. */
export function countPodsOfStoppedInstances({ account, cluster: { store } }: Simulation, ledger: PodLedger): void {
  const terminated = new Set<string>();
  account.intercept(async ({ action, input }, proceed) => {
    if (action !== 'TerminateInstances') return proceed();
    for (const id of terminationSchema.parse(input).InstanceIds) terminated.add(id);
    return proceed().finally(() => terminated.clear());
  });
  account.instances.on('stopped', ({ id }) => {
    const node = store.all('Node').find(({ spec }) => spec.providerID?.endsWith(`/${id}`));
    if (!node) return;
    for (const pod of store.where('Pod', byNodeName, node.metadata.name)) {
      if (terminated.has(id)) ledger.prepareEviction(pod, reasonFor(store, pod))();
      else ledger.interrupt(pod);
    }
  });
}

/** Why the pod's node is leaving. */
function reasonFor(store: Store, { spec }: Pod): string {
  const claim = store.all('NodeClaim').find(({ status }) => spec.nodeName && status.nodeName === spec.nodeName);
  return claim?.status.removalReason ?? claim?.status.move?.reason ?? 'Other';
}
