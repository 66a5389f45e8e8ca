import { z } from 'zod';
import type { Objects } from '../../../controllers/ports/operator.ts';
import { keyOf } from '../../../model/objects/meta.ts';

export interface KarpenterInstallation {
  /** The Deployments that have replicas, as `NAMESPACE/NAME`. */
  controllers: string[];
  /** The names of its NodePools, or of its Provisioners in the versions that had those. */
  pools: string[];
}

const POOL_KINDS = [
  ['karpenter.sh/v1', 'NodePool'],
  ['karpenter.sh/v1beta1', 'NodePool'],
  ['karpenter.sh/v1alpha5', 'Provisioner'],
] as const;

const scaledToZero = z.object({ spec: z.object({ replicas: z.literal(0) }) });

export async function readKarpenter(objects: Objects): Promise<KarpenterInstallation> {
  const [deployments, ...pools] = await Promise.all([
    objects.list('apps/v1', 'Deployment', 'app.kubernetes.io/name=karpenter'),
    ...POOL_KINDS.map(([apiVersion, kind]) => objects.list(apiVersion, kind)),
  ]);
  return {
    controllers: deployments.filter((deployment) => !scaledToZero.safeParse(deployment).success).map(keyOf),
    pools: [...new Set(pools.flat().map(({ metadata }) => metadata.name))],
  };
}
