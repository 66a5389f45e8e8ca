import { expect } from 'vitest';
import type { Clock } from '../../../lib/controllers/ports/clock.ts';
import type { Cluster } from '../../../lib/controllers/ports/cluster.ts';
import { isDeleting, type KubernetesObject } from '../../../lib/model/objects/meta.ts';
import { isNodeReady } from '../../../lib/model/objects/node.ts';
import type { Pod } from '../../../lib/model/objects/pod.ts';
import { isPodReady } from '../../../lib/model/pods.ts';
import type { Kubelets } from '../../../sandbox/kubelet/kubelets.ts';
import type { WorkloadSpec } from '../../../sandbox/kubernetes/controllers/workloads.ts';
import type { WorkloadKind } from '../../../sandbox/kubernetes/workload-kinds.ts';
import type { PodOptions } from '../builders.ts';
import { runnable } from '../cluster-contract.ts';
import { machine, nodeConfig } from '../machines.ts';

type RawObject = KubernetesObject & { spec: Record<string, unknown>; status: Record<string, unknown> };

/** A cluster with its controllers and stand-in kubelets: a real control plane, or the one in memory. */
export interface Backend {
  cluster: Cluster;
  clock: Pick<Clock, 'now'>;
  kubelets: Kubelets;
  apply(workload: WorkloadSpec): unknown;
  /** The object with all its fields, also those that Dovetail's schemas drop. */
  read(
    kind: WorkloadKind | 'Pod' | 'PodDisruptionBudget',
    ref: { name: string; namespace: string },
  ): Promise<RawObject>;
  /** Repeats `check` until it stops throwing. */
  eventually<T>(check: () => Promise<T>): Promise<T>;
  pass(ms: number): Promise<unknown>;
}

/** Each case must hold on both backends. */
export type Cases = Record<string, (world: World) => Promise<void>>;
export type World = ReturnType<typeof worldIn>;

/** Long enough for a controller to have acted, where a case expects that it does not. */
export const QUIET_MS = 1500;

/** A namespace with nodes of its own, so that cases can run side by side. */
export function worldIn(backend: Backend, namespace: string) {
  const { cluster, kubelets, eventually } = backend;
  const pods = async (app: string) => (await cluster.list('Pod', { namespace, labelSelector: `app=${app}` })).items;
  return {
    ...backend,
    namespace,
    pods,
    apply: (workload: WorkloadSpec) => backend.apply({ ...workload, namespace }),
    read: (kind: Parameters<Backend['read']>[0], name: string) => backend.read(kind, { name, namespace }),
    template(app: string, annotations: Record<string, string> = {}, options: PodOptions = {}) {
      const { spec } = runnable({ nodeSelector: { case: namespace }, terminationGracePeriodSeconds: 600, ...options });
      return { metadata: { labels: { app }, annotations }, spec };
    },
    async bootNode() {
      const instance = machine({ userData: nodeConfig({ kubelet: { flags: [`--node-labels=case=${namespace}`] } }) });
      const name = instance.privateDnsName;
      kubelets.boot(instance);
      await eventually(async () => expect(isNodeReady((await cluster.get('Node', { name }))!)).toBe(true));
      return { id: instance.id, name };
    },
    /** Waits until the app's pods are in just these states, and returns them in the same order. */
    untilPods: (app: string, states: string[]) =>
      eventually(async () => {
        const found = (await pods(app)).sort((a, b) => states.indexOf(stateOf(a)) - states.indexOf(stateOf(b)));
        expect(found.map(stateOf)).toEqual(states);
        return found;
      }),
    /** As if the pod had at last passed its readiness probe. */
    makeReady({ metadata }: Pod) {
      const lastTransitionTime = new Date(backend.clock.now()).toISOString();
      const conditions = [{ type: 'Ready', status: 'True' as const, lastTransitionTime }];
      return cluster.patchStatus('Pod', metadata, { status: { conditions } });
    },
    /** As if the pod had at last stopped. */
    finishDeleting: ({ metadata }: Pod) => cluster.delete('Pod', metadata, { gracePeriodSeconds: 0 }),
  };
}

export function stateOf(pod: Pod) {
  if (isDeleting(pod)) return 'Terminating';
  return isPodReady(pod) ? 'Ready' : String(pod.status?.phase);
}
