import { onTestFinished } from 'vitest';
import { type KubeletOptions, Kubelets } from '../../sandbox/kubelet/kubelets.ts';
import { startControllers } from '../../sandbox/kubernetes/controllers/index.ts';
import { MemoryCluster, type MemoryClusterOptions } from '../../sandbox/kubernetes/memory-cluster.ts';
import { VirtualClock } from '../../sandbox/time/virtual-clock.ts';
import { type NodeOptions, node } from './builders.ts';
import { ADDRESS } from './machines.ts';

/** An in-memory cluster with its controllers, on a virtual clock. */
export function memoryWorld({ admit }: Partial<MemoryClusterOptions> = {}) {
  const clock = new VirtualClock(Date.UTC(2026, 0, 1));
  const cluster = new MemoryCluster({ clock, admit });
  const { workloads, stop } = startControllers(cluster, clock);
  onTestFinished(stop);
  return {
    clock,
    cluster,
    workloads,
    store: cluster.store,
    settle: () => clock.run(5000),
    /** A Node that takes pods, with no kubelet behind it. */
    async addNode(options: NodeOptions = {}) {
      const { metadata } = await cluster.create('Node', node(options));
      return cluster.patch('Node', metadata, { spec: { taints: options.taints ?? null } });
    },
    startKubelets(options: Partial<KubeletOptions> = {}) {
      const kubelets = new Kubelets({ cluster, clock, region: 'us-east-1', address: () => ADDRESS, ...options });
      onTestFinished(() => kubelets.stop());
      return kubelets;
    },
  };
}
