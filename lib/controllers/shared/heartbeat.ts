import { z } from 'zod';
import { timestamp, timestampSchema } from '../../model/values/duration.ts';
import type { ClusterInfo } from '../ports/cloud.ts';
import type { Ports } from '../ports/index.ts';
import { StoredDocument } from './documents.ts';

const heartbeatSchema = z.object({
  sweptAt: timestampSchema,
  failures: z.array(z.object({ chore: z.string(), cause: z.string() })),
  /** The EKS cluster that the functions serve. */
  cluster: z.object({ name: z.string(), createdAt: z.string() }),
});
export type Heartbeat = z.infer<typeof heartbeatSchema>;

/** Nothing runs in the cluster, so the sweep stores this to show anyone with cluster access that the functions run. */
export const storedHeartbeat = new StoredDocument('heartbeat', heartbeatSchema);

export async function recordHeartbeat(ports: Ports, eks: ClusterInfo, failures: Heartbeat['failures']): Promise<void> {
  const cluster = { name: eks.name, createdAt: eks.createdAt };
  await storedHeartbeat.update(ports, () => ({ sweptAt: timestamp(ports.clock.now()), failures, cluster }));
}
