import { setMaxListeners } from 'node:events';
import type { Clock } from '../../../lib/controllers/ports/clock.ts';
import { seededRandom } from '../../../lib/model/values/random.ts';
import type { MemoryCluster } from '../memory-cluster.ts';
import type { StoreChange } from '../store.ts';
import { daemonSets } from './daemon-sets.ts';
import { deployments } from './deployments.ts';
import { disruptionBudgets } from './disruption-budgets.ts';
import { jobs } from './jobs.ts';
import { nodeLifecycle } from './node-lifecycle.ts';
import { podGarbageCollector } from './pod-collector.ts';
import { replicaSets } from './replica-sets.ts';
import { scheduler } from './scheduler.ts';
import { statefulSets } from './stateful-sets.ts';
import { taintEviction } from './taint-eviction.ts';
import { volumeProvisioner } from './volume-provisioner.ts';
import type { Controller } from './work-queue.ts';
import { Workloads } from './workloads.ts';

export interface Controllers {
  workloads: Workloads;
  stop(): void;
}

/** Stands in for kube-scheduler and kube-controller-manager. `random` breaks the scheduler's ties. */
export function startControllers(cluster: MemoryCluster, clock: Clock, random = seededRandom(1)): Controllers {
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const context = { cluster, clock, signal: stopping.signal };
  const controllers: Controller[] = [
    deployments(context),
    replicaSets(context),
    statefulSets(context),
    jobs(context),
    daemonSets(context),
    disruptionBudgets(context),
    nodeLifecycle(context),
    taintEviction(context),
    volumeProvisioner(context),
    podGarbageCollector(context),
    scheduler(context, random),
  ];
  const observe: Controller = (change) => {
    for (const controller of controllers) controller(change);
  };
  for (const kind of ['DaemonSet', 'Node', 'PodDisruptionBudget', 'Pod'] as const) {
    for (const after of cluster.store.all(kind)) observe({ kind, after } as StoreChange);
  }
  const unsubscribe = cluster.store.subscribe(observe);
  return {
    workloads: new Workloads(cluster, clock),
    stop() {
      unsubscribe();
      stopping.abort();
    },
  };
}
