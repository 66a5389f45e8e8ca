import { z } from 'zod';
import { type Labels, labelsSchema } from '../../lib/model/objects/meta.ts';
import { type Taint, taintSchema } from '../../lib/model/objects/node.ts';
import { describeIssues } from '../../lib/model/values/errors.ts';
import { resourceListSchema } from '../../lib/model/values/resources.ts';

/** Why a real node with this user data would never join. */
export class BootstrapError extends Error {
  override name = 'BootstrapError';
}

/** The part of a kubelet's configuration that decides what its Node reports. */
export const sizingSchema = z.object({
  maxPods: z.int().min(0).optional(),
  podsPerCore: z.int().min(0).optional(),
  kubeReserved: resourceListSchema.optional(),
  systemReserved: resourceListSchema.optional(),
  evictionHard: labelsSchema.optional(),
});

export interface ClusterAddress {
  name: string;
  endpoint: string;
  /** PEM in base64. */
  certificateAuthority: string;
}

/** What user data tells a kubelet, whichever system reads it. */
export interface KubeletBootstrap {
  family: 'AL2023' | 'Bottlerocket';
  cluster: ClusterAddress;
  labels: Labels;
  taints: Taint[];
  sizing: z.infer<typeof sizingSchema>;
  usesLocalDisks: boolean;
  isNamedByInstanceId: boolean;
}

export function parseOrThrow<T>(schema: z.ZodType<T>, value: unknown, source: string): T {
  const result = schema.safeParse(value);
  if (!result.success) throw new BootstrapError(`${source} is invalid: ${describeIssues(result.error)}`);
  return result.data;
}

/** Reads `VALUE:EFFECT`, as both systems write a taint after its key. */
export function taintOf(key: string, valueAndEffect: string): Taint {
  const [value, effect] = valueAndEffect.split(':');
  return parseOrThrow(taintSchema, { key, value: value || undefined, effect }, `The taint ${key}`);
}
