import { setMaxListeners } from 'node:events';
import type { Clock } from '../../../lib/controllers/ports/clock.ts';
import { seededRandom } from '../../../lib/model/values/random.ts';
import type { MemoryCluster } from '../memory-cluster.ts';
import type { StoreChange } from '../store.ts';
import { daemonSets } from './daemon-sets.ts';
import { disruptionBudgets } from './disruption-budgets.ts';
import { podGarbageCollector } from './pod-collector.ts';
import { scheduler } from './scheduler.ts';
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
  const workloads = new Workloads(context);
  const controllers: Controller[] = [
    (change) => workloads.observe(change),
    daemonSets(context),
    disruptionBudgets(context, workloads),
    podGarbageCollector(context),
    scheduler(context, random),
  ];
  const observe: Controller = (change) => {
    for (const controller of controllers) controller(change);
  };
  for (const kind of ['Node', 'PodDisruptionBudget', 'Pod'] as const) {
    for (const after of cluster.store.all(kind)) observe({ kind, after } as StoreChange);
  }
  const unsubscribe = cluster.store.subscribe(observe);
  return {
    workloads,
    stop() {
      unsubscribe();
      stopping.abort();
    },
  };
}
