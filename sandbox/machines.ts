import type { Clock } from '../lib/controllers/ports/clock.ts';
import type { Cluster } from '../lib/controllers/ports/cluster.ts';
import type { Account } from './aws/account.ts';
import { type KubeletOptions, Kubelets } from './kubelet/kubelets.ts';

export const CLUSTER_NAME = 'demo';

/** Gives each instance that the account launches a kubelet, for as long as it runs. */
export function attachKubelets(
  account: Account,
  cluster: Cluster,
  clock: Clock,
  options: Pick<KubeletOptions, 'behaviour' | 'heartbeats'>,
): Kubelets {
  const address: KubeletOptions['address'] = () => account.clusters.get(CLUSTER_NAME);
  const kubelets = new Kubelets({ cluster, clock, region: account.region, address, ...options });
  account.instances.on('launched', (instance) => kubelets.boot(instance)).on('stopped', ({ id }) => kubelets.halt(id));
  return kubelets;
}
