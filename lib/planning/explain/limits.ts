import { formatLimitAmount, formatLimitSetting, type Limit } from '../offerings/limits.ts';
import { isAvailable, type NodeGroup, type Pool } from '../offerings/node-offering.ts';
import type { Cause } from '../offerings/obstacles.ts';
import { fitsIn, plus } from '../offerings/vectors.ts';
import type { Draft } from '../placement/draft.ts';
import type { Needs } from '../placement/needs.ts';

interface Excess {
  limit: Limit;
  /** With the nodes of this plan. */
  used: number;
  charge: number;
}

/** How far beyond the limits one more node of a group would go, each excess as a share of its limit. */
export function overshootOf({ charges }: NodeGroup, { market, budgets }: Draft): number {
  return market.limits.reduce(
    (sum, { ceiling }, i) => sum + Math.max(0, (charges[i] ?? 0) - (budgets[i] ?? 0)) / (ceiling || 1),
    0,
  );
}

/** Names each limit that stops a group, and the value that would let it through. */
export function limitCause(group: NodeGroup, { market, budgets }: Draft): Cause {
  const excesses = market.limits.flatMap((limit, i): Excess[] => {
    const [charge = 0, budget = 0] = [group.charges[i], budgets[i]];
    return charge > budget ? [{ limit, charge, used: Math.max(limit.used, limit.ceiling - budget) }] : [];
  });
  const facts = excesses.map((excess) => factOf(excess, group)).join('; ');
  return { code: 'LimitExceeded', message: `${facts}. Raise ${excesses.map(remedyOf).join(' and ')}.` };
}

/** For a pod that must join a planned node: the limit, if it alone keeps that node from growing large enough. */
export function growthLimitCause(draft: Draft, needs: Needs, pool: Pool): Cause | undefined {
  for (const node of needs.follows ? draft.nodes : []) {
    if (node.group.pool !== pool || draft.admittance(node, needs) <= 0) continue;
    const size = plus(node.used, needs.size);
    const [nearest] = draft
      .allowedWith(node, needs)
      .offers.filter((group) => group.pool === pool && isAvailable(group) && fitsIn(size, group.room))
      .map((group) => ({ ...group, charges: plus(group.charges, node.group.charges, -1) }))
      .sort((a, b) => overshootOf(a, draft) - overshootOf(b, draft));
    if (nearest && overshootOf(nearest, draft) > 0) return limitCause(nearest, draft);
  }
  return undefined;
}

function factOf({ limit, used, charge }: Excess, { machine, companions }: NodeGroup): string {
  const name = `${limit.provisioner === undefined ? 'cluster-wide ' : ''}${limit.resource} limit`;
  const usage = `${formatLimitAmount(limit, used)} of ${formatLimitAmount(limit, limit.ceiling)} in use`;
  if (limit.resource === 'nodes') return `${name} reached: ${usage}`;
  const node =
    companions.length > 0 ? `${machine.type.name}, with the alternatives that minValues asks for` : machine.type.name;
  return `${name} reached: ${usage}, and the smallest node that fits (${node}) adds ${formatLimitAmount(limit, charge)}`;
}

function remedyOf({ limit, used, charge }: Excess): string {
  const owner = limit.provisioner === undefined ? ' of Settings' : '';
  return `spec.limits.${limit.resource}${owner} to ${formatLimitSetting(limit, used + charge)}`;
}
