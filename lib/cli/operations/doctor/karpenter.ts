import { z } from 'zod';
import type { Objects } from '../../../controllers/ports/operator.ts';
import { KARPENTER_APIS } from '../../../model/karpenter/api-versions.ts';
import { keyOf } from '../../../model/objects/meta.ts';

export interface KarpenterInstallation {
  /** The Deployments that have replicas, as `NAMESPACE/NAME`. */
  controllers: string[];
  /** The names of its NodePools, or of its Provisioners in the versions that had those. */
  pools: string[];
}

const scaledToZero = z.object({ spec: z.object({ replicas: z.literal(0) }) });

export async function readKarpenter(objects: Objects): Promise<KarpenterInstallation> {
  const [deployments, ...pools] = await Promise.all([
    objects.list('apps/v1', 'Deployment', 'app.kubernetes.io/name=karpenter'),
    ...KARPENTER_APIS.map(({ pool: [apiVersion, kind] }) => objects.list(apiVersion, kind)),
  ]);
  return {
    controllers: deployments.filter((deployment) => !scaledToZero.safeParse(deployment).success).map(keyOf),
    pools: [...new Set(pools.flat().map(({ metadata }) => metadata.name))],
  };
}
