import type { MoveRecord, NodeClaim } from '../../../lib/model/api/node-claim.ts';
import type { Node } from '../../../lib/model/objects/node.ts';
import type { Trial } from '../run-context.ts';
import type { Pool } from '../scenario/generate.ts';
import {
  appPodsOn,
  CLAIM,
  DO_NOT_DISRUPT,
  instanceIdOf,
  isReady,
  isRunning,
  isShut,
  nodeOf,
  ownInstances,
  PROVISIONER,
  poolOf,
} from './facts.ts';

const THE_NODE = 'its Node';

/** Judges voluntary disruption. A claim's record says what a move is meant to be; the world says whether it may be. */
export class Moves {
  readonly #trial: Trial;
  /** The claims whose nodes have been Ready and open to pods. */
  readonly #opened = new Set<string | undefined>();
  /** By instance id: what protected its node when that was last shut. Anything later may have come too late. */
  readonly #protection = new Map<string, string[]>();
  /** By instance id, for the nodes whose voluntary drain has begun. */
  readonly #drained = new Map<string, { pool: Pool; reason: string }>();
  /** The most nodes that each pool has had at once, which a percentage is taken of. */
  readonly #largest = new Map<string | undefined, number>();

  constructor(trial: Trial) {
    this.#trial = trial;
    const { account, cluster } = trial.simulation;
    account.instances.on('launched', ({ tags }) => {
      const pool = tags[PROVISIONER];
      const size = cluster.store.all('NodeClaim').filter(({ spec }) => spec.provisioner === pool).length;
      const running = ownInstances(trial).filter((each) => each.tags[PROVISIONER] === pool).length;
      this.#largest.set(pool, Math.max(size, running, this.#largest.get(pool) ?? 0));
    });
    cluster.store.subscribe(({ kind, before, after }) => {
      if (kind === 'NodeClaim' && after?.status.move?.stage !== before?.status.move?.stage) {
        const { stage } = after?.status.move ?? {};
        if (stage === 'CalledOff' || stage === 'Surging') trial.happened(`move ${stage}`, `${after?.metadata.name}`);
      }
      if (kind !== 'Node' || !after) return;
      if (isReady(after) && !isShut(after)) this.#opened.add(after.metadata.annotations?.[CLAIM]);
      if (before && !isShut(before) && isShut(after))
        this.#protection.set(instanceIdOf(after), this.#protectorsOf(after));
    });
  }

  /** A claim is being deleted, and neither a user nor AWS asked for that. */
  judgeDrain(claim: NodeClaim, move: MoveRecord): void {
    const trial = this.#trial;
    const { name } = claim.metadata;
    const id = claim.status.instance?.id ?? '';
    const pool = poolOf(trial, claim.spec.provisioner);
    trial.happened(`node drained as ${move.reason}`, name);
    if (!pool || !this.#isWarranted(pool, id, move.reason)) {
      trial.violated('no healthy node removed', `${name} was deleted as ${move.reason}, which it is not`);
      return;
    }
    const shut = this.#replacementsOf(name, move).find((replacement) => !this.#opened.has(replacement));
    if (shut) trial.violated('replacement open before the drain', `${name} was deleted before ${shut} opened`);
    // A node that is due may start to drain if the drain has an end. Its protected pods then stay until that end.
    const isBounded = pool.graceMinutes !== undefined && ['Drifted', 'Expired'].includes(move.reason);
    const protector = this.#timelyProtectorsOf(id).find((each) => each === THE_NODE || !isBounded);
    if (protector) {
      const detail = `${name} was deleted as ${move.reason}, though ${protector} is marked do-not-disrupt`;
      trial.violated('no protected pod evicted', detail);
    }
    this.#drained.set(id, { pool, reason: move.reason });
    this.#checkBudgets(pool);
  }

  /** Whether a node was bought for a move, and no pod has come to serve on it. */
  isSpare({ metadata, status }: NodeClaim): boolean {
    const node = nodeOf(this.#trial, status.instance?.id);
    const isSpare = status.replaces !== undefined && !(node && appPodsOn(this.#trial, node).some(isReady));
    if (isSpare) this.#trial.happened('replacement given back', metadata.name);
    return isSpare;
  }

  #isWarranted(pool: Pool, id: string, reason: string): boolean {
    const trial = this.#trial;
    const { account, clock } = trial.simulation;
    const node = nodeOf(trial, id);
    const isEmpty = !node || appPodsOn(trial, node).length === 0;
    const warrants: Record<string, boolean> = {
      Empty: pool.consolidation !== undefined && isEmpty,
      Underutilized: pool.consolidation === 'WhenEmptyOrUnderutilized',
      Drifted: trial.reconfigured.has(pool.name),
      Expired: clock.now() - account.instances.get(id).launchedAt >= (pool.expiryMinutes ?? Infinity) * 60_000,
    };
    return warrants[reason] ?? false;
  }

  /** By what either side has recorded. */
  #replacementsOf(name: string, move: MoveRecord): string[] {
    const claims = this.#trial.simulation.cluster.store.all('NodeClaim');
    const bought = claims.filter(
      ({ status }) => status.replaces?.move === move.id && status.replaces.claims.includes(name),
    );
    return [...move.replacements, ...bought.map(({ metadata }) => metadata.name)];
  }

  #protectorsOf(node: Node): string[] {
    const pods = appPodsOn(this.#trial, node).filter(({ metadata }) => metadata.annotations?.[DO_NOT_DISRUPT]);
    const names = pods.map(({ metadata }) => metadata.name);
    return node.metadata.annotations?.[DO_NOT_DISRUPT] ? [THE_NODE, ...names] : names;
  }

  #timelyProtectorsOf(id: string): string[] {
    const node = nodeOf(this.#trial, id);
    if (!node) return [];
    return this.#protectorsOf(node).filter((each) => !isShut(node) || this.#protection.get(id)?.includes(each));
  }

  #checkBudgets(pool: Pool): void {
    const draining = [...this.#drained].filter(([id, drain]) => drain.pool === pool && isRunning(this.#trial, id));
    for (const { nodes, reasons = ['Empty', 'Underutilized', 'Drifted', 'Expired'] } of pool.budgets) {
      const amount = Number.parseInt(nodes, 10);
      const allowed = nodes.endsWith('%') ? Math.ceil((amount * (this.#largest.get(pool.name) ?? 0)) / 100) : amount;
      const counted = draining.filter(([, { reason }]) => reasons.some((each) => each === reason)).map(([id]) => id);
      if (counted.length > allowed) {
        this.#trial.violated(
          'no budget exceeded',
          `${pool.name} allows ${nodes} for ${reasons}, and is draining ${counted}`,
        );
      }
    }
  }
}
