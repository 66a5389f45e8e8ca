import { isMoving } from './budgets.ts';
import type { Candidate } from './candidates.ts';
import type { Blocker } from './move.ts';
import { type Agenda, NOT_EXAMINED, strandedBy } from './plan-builder.ts';

/** The share of a pass's work that a rollout leaves for consolidation. */
const EFFORT_TO_LEAVE = 0.25;

/**
 * Replaces drifted and expired nodes one by one, the empty and then the oldest first. Their pods go to `fresh` nodes
 * or to new ones, so that none is evicted twice, and only failing that to `all`.
 */
export function rollOut(
  agenda: Agenda,
  candidates: readonly Candidate[],
  hosts: { fresh: readonly string[]; all: readonly string[] },
): void {
  const inTurn = candidates.toSorted(
    (a, b) => Math.sign(a.tenants.length) - Math.sign(b.tenants.length) || a.launchedAt - b.launchedAt,
  );
  const attempt = (candidate: Candidate): Blocker | undefined => {
    const { name, due } = candidate;
    if (due?.reason !== 'Drifted' && due?.reason !== 'Expired') return undefined;
    const obstacle = haltOf(agenda, candidate) ?? agenda.obstacleTo(candidate, due.reason);
    if (obstacle) return obstacle;
    if (agenda.effortLeft < EFFORT_TO_LEAVE) return NOT_EXAMINED;
    let trial = agenda.board.try([name], hosts.fresh);
    if (trial.stranded.length > 0) trial = agenda.board.try([name], hosts.all);
    const stranded = strandedBy(trial);
    if (!stranded) agenda.accept([candidate], due, trial);
    return stranded;
  };
  for (const candidate of inTurn) {
    const blocker = attempt(candidate);
    if (blocker) agenda.blockers.set(candidate.name, blocker);
  }
}

/** While new nodes cannot be trusted to join, the old ones stay, even those whose pods would fit on the rest. */
function haltOf({ setting, pools, fleet, moves }: Agenda, { provisioner }: Candidate): Blocker | undefined {
  const { name } = provisioner.metadata;
  const { nodeTemplate } = provisioner.spec;
  const halted = (why: string): Blocker => ({ code: 'RolloutHalted', message: `The rollout is halted: ${why}` });
  const failure = setting.snapshot.backoffs.find((it) => it.scope === 'NodeTemplate' && it.name === nodeTemplate);
  const failed = failure && `new nodes of NodeTemplate ${nodeTemplate} failed (${failure.cause}).`;
  const obstacle = pools.get(name)?.blockedBy;
  if (obstacle) return halted(obstacle.code === 'BackingOff' && failed ? failed : obstacle.message);
  const isTrying =
    fleet.some((member) => member.provisioner === name && isMoving(member)) ||
    moves.some((move) => move.provisioner === name && move.destinations.length + move.replacements.length > 0);
  return failed && isTrying ? halted(`${failed} Until one joins, a single node is tried at a time.`) : undefined;
}
