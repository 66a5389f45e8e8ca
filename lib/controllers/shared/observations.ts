import { z } from 'zod';
import type { NodeClaim } from '../../model/api/node-claim.ts';
import { type Observation, observationSchema } from '../../model/launch-failures.ts';
import type { Node } from '../../model/objects/node.ts';
import { HOUR, timestamp } from '../../model/values/duration.ts';
import { parseResources } from '../../model/values/resources.ts';
import type { Ports } from '../ports/index.ts';
import { StoredDocument } from './documents.ts';

const KEEP_FOR_MS = 60 * 24 * HOUR;

export const storedObservations = new StoredDocument('observations', z.array(observationSchema));

/** Keeps the memory that a real node reports, so that its type is sized rightly even after the node is gone. */
export async function recordObservedCapacity(ports: Ports, { spec, status }: NodeClaim, node: Node): Promise<void> {
  const memoryCapacityBytes = parseResources(node.status?.capacity).memory;
  if (!memoryCapacityBytes || !status.instance) return;
  const now = ports.clock.now();
  const { nodeTemplate } = spec;
  const { instanceType } = status.instance;
  const isSameKind = (seen: Observation): boolean =>
    seen.nodeTemplate === nodeTemplate && seen.instanceType === instanceType;
  await storedObservations.update(ports, (stored = []) => {
    const kept = stored.filter(({ at }) => Date.parse(at) + KEEP_FOR_MS > now);
    // Instances of one type differ a little, and the smallest is the one that a plan must fit.
    if (kept.some((seen) => isSameKind(seen) && seen.memoryCapacityBytes <= memoryCapacityBytes)) return kept;
    const others = kept.filter((seen) => !isSameKind(seen));
    return [...others, { nodeTemplate, instanceType, memoryCapacityBytes, at: timestamp(now) }];
  });
}
