import type { MoveRecord, NodeClaim } from '../../model/api/node-claim.ts';
import { conditionOf, isDeleting } from '../../model/objects/meta.ts';
import { groupBy } from '../../model/values/collections.ts';
import { MINUTE } from '../../model/values/duration.ts';
import type { BlockerCode } from '../../planning/disruption/move.ts';

/** As long as a Deployment waits for progress by default. */
const SURGE_TIMEOUT_MS = 10 * MINUTE;
/** Another drain may have used a PDB or a budget up for a moment. */
const PASSING: readonly BlockerCode[] = ['PodDisruptionBudget', 'Budget'];
const PATIENCE_MS = 2 * MINUTE;

/** A move as its claims record it. Nothing else does, so any invocation can take it up. */
export interface ActiveMove {
  record: MoveRecord;
  /** Those of its claims that are not yet deleted. */
  leaving: [NodeClaim, ...NodeClaim[]];
  /** The claims that were bought for it and still exist. */
  replacements: NodeClaim[];
}

export type MoveStep = { action: 'Wait' } | { action: 'Check' } | { action: 'CallOff'; cause: string };

/** A crash can leave the claims of one move at different stages. The one that comes first here counts. */
const PRECEDENCE: readonly MoveRecord['stage'][] = ['CalledOff', 'Proposed', 'Surging', 'Replacing', 'Draining'];

export function activeMoves(claims: readonly NodeClaim[]): ActiveMove[] {
  const replacements = groupBy(claims, ({ status }) => status.replaces?.move);
  const members = claims.flatMap((claim) =>
    claim.status.move && !isDeleting(claim) ? { claim, record: claim.status.move } : [],
  );
  return [...groupBy(members, ({ record }) => record.id)].map(([id, group]) => {
    const [first, ...others] = group.sort((a, b) => rankOf(a.record) - rankOf(b.record));
    const leaving: ActiveMove['leaving'] = [first.claim, ...others.map(({ claim }) => claim)];
    return { record: first.record, leaving, replacements: replacements.get(id) ?? [] };
  });
}

/** The names of the nodes that are in a move, or draining. */
export function leavingNodes(claims: readonly NodeClaim[]): Set<string> {
  const leaving = claims.filter((claim) => claim.status.move || isDeleting(claim));
  return new Set(leaving.flatMap(({ status }) => status.nodeName ?? []));
}

/** The replacements whose move is over, because no claim that records it is left. */
export function finishedReplacements(claims: readonly NodeClaim[]): NodeClaim[] {
  const recorded = new Set(claims.map(({ status }) => status.move?.id));
  return claims.filter(({ status }) => status.replaces && !recorded.has(status.replaces.move));
}

/** What the claims alone say of a move. `Check` asks for a fresh look at the whole cluster. */
export function nextMoveStep({ record, leaving, replacements }: ActiveMove, now: number): MoveStep {
  const callOff = (cause: string): MoveStep => ({ action: 'CallOff', cause });
  if (record.stage === 'CalledOff') return callOff(leaving[0].status.calledOff?.cause ?? 'It was called off.');
  if (record.stage === 'Proposed') return callOff('The invocation that began it did not finish.');
  for (const name of record.replacements) {
    const replacement = replacements.find(({ metadata }) => metadata.name === name);
    if (!replacement) return callOff(`Its replacement ${name} is gone.`);
    if (isFailed(replacement)) return callOff(`Its replacement ${name} failed. ${failureOf(replacement)}`.trim());
  }
  if (replacements.some(({ status }) => status.phase !== 'Open')) return { action: 'Wait' };
  if (record.stage === 'Surging' && now > Date.parse(record.since) + SURGE_TIMEOUT_MS) {
    return callOff("A lone replica's successor did not become Ready, or its PDB did not let it go, within 10m.");
  }
  return { action: 'Check' };
}

/** A surging move is looked at often, and is ready only the last time. */
export function isReadyToCheck(move: ActiveMove, now: number): boolean {
  return move.record.stage !== 'Surging' && nextMoveStep(move, now).action === 'Check';
}

/** Whether what blocks a move is still worth waiting out. A surge has a time limit of its own. */
export function waitsOut({ record, replacements }: ActiveMove, code: BlockerCode, now: number): boolean {
  if (!PASSING.includes(code)) return false;
  const readyAt = Math.max(
    ...[record.since, ...replacements.flatMap(({ status }) => status.openedAt ?? [])].map(Date.parse),
  );
  return record.stage === 'Surging' || now < readyAt + PATIENCE_MS;
}

export function isFailed(replacement: NodeClaim): boolean {
  return isDeleting(replacement) || replacement.status.phase === 'Failed';
}

function failureOf(replacement: NodeClaim): string {
  const failed = ['Launched', 'Ready'].map((type) => conditionOf(replacement, type));
  return failed.find((condition) => condition?.status === 'False')?.message ?? '';
}

function rankOf({ stage }: MoveRecord): number {
  return PRECEDENCE.indexOf(stage);
}
