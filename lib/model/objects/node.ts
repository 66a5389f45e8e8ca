import { z } from 'zod';
import { resourceListSchema } from '../values/resources.ts';
import { conditionOf, conditionSchema, metadataSchema } from './meta.ts';

export const taintSchema = z.object({
  key: z.string(),
  value: z.string().optional(),
  effect: z.enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute']),
  timeAdded: z.string().optional(),
});
export type Taint = z.infer<typeof taintSchema>;

export const nodeSchema = z.object({
  metadata: metadataSchema,
  spec: z
    .object({
      providerID: z.string().optional(),
      unschedulable: z.boolean().optional(),
      taints: z.array(taintSchema).optional(),
    })
    .prefault({}),
  status: z
    .object({
      capacity: resourceListSchema.optional(),
      allocatable: resourceListSchema.optional(),
      conditions: z.array(conditionSchema).optional(),
    })
    .optional(),
});
export type Node = z.infer<typeof nodeSchema>;

export function isNodeReady(node: Node): boolean {
  return conditionOf(node, 'Ready')?.status === 'True';
}

export function providerIdOf(instance: { id: string; zone: string }): string {
  return `aws:///${instance.zone}/${instance.id}`;
}

/** The EC2 instance behind a node, or undefined if it runs on something else. */
export function instanceIdOf(node: Node): string | undefined {
  return node.spec.providerID?.match(/^aws:\/\/\/[^/]*\/(i-[0-9a-f]+)$/)?.[1];
}
