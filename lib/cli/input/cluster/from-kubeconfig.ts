import { ApiClient } from '../../../adapters/kubernetes/api-client.ts';
import { type KubeconfigChoice, kubeconfigConnection } from '../../../adapters/kubernetes/kubeconfig.ts';
import { plural } from '../../../model/values/text.ts';
import { withProgress } from '../../render/progress.ts';
import { type ClusterInput, type ClusterInventory, type ClusterOverrides, readCluster, readWorkloads } from './read.ts';

/** The input of `--from-cluster`, with progress on standard error. */
export async function readClusterInput(options: KubeconfigChoice & ClusterOverrides): Promise<ClusterInput> {
  const api = new ApiClient(kubeconfigConnection(options));
  const counts = new Map<string, number>();
  const describe = (): string =>
    `Reading the cluster: ${plural(counts.get('Node') ?? 0, 'node')}, ${plural(counts.get('Pod') ?? 0, 'pod')}`;
  const input = readCluster(api, options, (kind, count) => counts.set(kind, count));
  return withProgress(process.stderr, describe, input);
}

/** The input of `simulate --from-cluster`. */
export function readClusterWorkloads(options: KubeconfigChoice & ClusterOverrides): Promise<ClusterInventory> {
  const api = new ApiClient(kubeconfigConnection(options));
  return withProgress(process.stderr, () => "Reading the cluster's workloads", readWorkloads(api, options));
}
