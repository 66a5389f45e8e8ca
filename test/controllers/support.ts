import type { MoveRecord, NodeClaim, NodeClaimStatus } from '../../lib/model/api/node-claim.ts';
import { timestamp } from '../../lib/model/values/duration.ts';

export const NOW = Date.UTC(2027, 0, 4, 9);

export function claimWith(status: NodeClaimStatus, { name = 'old', isDeleted = false } = {}): NodeClaim {
  const spec = { provisioner: 'default', nodeTemplate: 'default', instanceTypes: [], requests: {}, labels: {} };
  return {
    metadata: { name, deletionTimestamp: isDeleted ? timestamp(NOW) : undefined },
    spec: { ...spec, capacityType: 'on-demand' },
    status,
  };
}

/** A move of the claim `old`, which entered its stage `ageMs` ago. */
export function moveRecord(stage: MoveRecord['stage'], ageMs = 0, replacements: string[] = []): MoveRecord {
  const since = timestamp(NOW - ageMs);
  return {
    id: 'm',
    reason: 'Drifted',
    message: 'New image.',
    claims: ['old'],
    savingPerHour: 0,
    stage,
    since,
    replacements,
  };
}
