import { z } from 'zod';
import type { Cluster } from '../lib/controllers/ports/cluster.ts';
import { NAMESPACE } from '../lib/model/values/names.ts';

/** Its presence says that a cluster is a sandbox's, so that no command takes its nodes for a real account's. */
export const MARKER = { namespace: NAMESPACE, name: 'sandbox' };

const addressSchema = z.object({ endpoint: z.string().regex(/^http:\/\/127\.0\.0\.1:\d+$/), region: z.string() });
export type AccountAddress = z.infer<typeof addressSchema>;

/** Tells `doctor` and `uninstall` where the stand-in account is. */
export async function publishAccountAddress(cluster: Cluster, data: AccountAddress): Promise<void> {
  await cluster.patch('ConfigMap', MARKER, { data });
}

/** The heartbeat goes too, so that `status` need not wait for it to grow old. */
export async function removeAccountAddress(cluster: Cluster): Promise<void> {
  await cluster.delete('ConfigMap', { namespace: NAMESPACE, name: 'heartbeat' });
  await cluster.patch('ConfigMap', MARKER, { data: null });
}

/** Undefined for a cluster that is not a sandbox's. */
export async function findSandbox(cluster: Cluster): Promise<AccountAddress | 'Stopped' | undefined> {
  const marker = await cluster.get('ConfigMap', MARKER);
  return marker && (addressSchema.safeParse(marker.data).data ?? 'Stopped');
}
