import type { Catalog } from '../../model/catalog/catalog.ts';
import { keyOf } from '../../model/objects/meta.ts';
import { plural } from '../../model/values/text.ts';
import type { PodShape } from '../../scheduling/shapes.ts';
import { roundDollars } from '../cluster/pricer.ts';
import type { Candidate } from './candidates.ts';
import type { Blocker } from './move.ts';
import { type Agenda, strandedBy } from './plan-builder.ts';
import { type Exchange, savingOf, secured, shortfallOf, typesOf } from './savings.ts';
import { shortlister } from './shortlist.ts';
import { isKeptRoom, type Trial } from './simulation.ts';

/** Nodes that seem worth moving together. */
export interface Proposal {
  leaving: readonly Candidate[];
  savingPerEviction: number;
}

const HOLDS_HEADROOM: Blocker = {
  code: 'Headroom',
  message: 'It holds headroom that fits on no other node, and no cheaper nodes would do.',
};

/** Weighs the consolidation of some nodes of one provisioner. Where a node alone is not worth moving, it notes why. */
export class Proposer {
  readonly #agenda: Agenda;
  readonly #hosts: readonly string[];
  #shortlistFor: ((shapes: readonly PodShape[]) => Catalog) | undefined;

  constructor(agenda: Agenda, hosts: readonly string[]) {
    this.#agenda = agenda;
    this.#hosts = hosts;
  }

  /** A quick look, which changes nothing. */
  sketch(leaving: readonly Candidate[]): Proposal | undefined {
    const { board, setting, pools } = this.#agenda;
    const names = leaving.map(({ name }) => name);
    this.#shortlistFor ??= shortlister(setting, [...pools.values()]);
    const shapes = new Set(names.flatMap((name) => board.moversOn(name).map(({ shape }) => shape)));
    const catalog = this.#shortlistFor([...shapes]);
    let trial = board.try(names, this.#hosts, catalog);
    // A type that was left out may be the only one small enough for a limit.
    if (trial.stranded.length > 0 && catalog !== setting.catalog) trial = board.try(names, this.#hosts);
    const exchange = this.#weigh(leaving, trial);
    return exchange && { leaving, savingPerEviction: roundDollars(savingOf(exchange) / (exchange.evictions || 1)) };
  }

  /** Plans in full, as the board now stands, and makes the move if it holds. */
  settle(leaving: readonly Candidate[]): void {
    const trial = this.confirm(leaving);
    if (trial) this.#agenda.accept(leaving, { reason: 'Underutilized', message: describe(trial) }, trial);
  }

  /** The move as it would be made, if it holds. It changes nothing. */
  confirm(leaving: readonly Candidate[]): Trial | undefined {
    const names = leaving.map(({ name }) => name);
    const { board } = this.#agenda;
    let trial = board.try(names, this.#hosts);
    let exchange = this.#weigh(leaving, trial);
    if (!exchange) return undefined;
    const stranded = board.rehearse(trial, this.#hosts);
    if (stranded) {
      // With no pod meant for a gap on another node, those gaps are slack.
      trial = board.try(names, []);
      exchange = this.#weigh(leaving, trial);
      if (!exchange || board.rehearse(trial, this.#hosts)) {
        const message = `Its pods fit elsewhere too tightly: kube-scheduler would leave no room for ${keyOf(stranded)}.`;
        this.#refuse(leaving, { code: 'PodsDoNotFit', message });
        return undefined;
      }
    }
    const purchases = secured(exchange, this.#agenda.pools);
    if (!('code' in purchases)) return { ...trial, purchases };
    this.#refuse(leaving, purchases);
    return undefined;
  }

  #weigh(leaving: readonly Candidate[], trial: Trial): Exchange | undefined {
    const [first] = leaving;
    if (!first) return undefined;
    const exchange = {
      leaving: leaving.map(({ member }) => this.#agenda.quotes.of(member)),
      purchases: trial.purchases,
      evictions: trial.moving.filter(({ pod }) => !isKeptRoom(keyOf(pod))).length,
      minSaving: first.provisioner.spec.disruption.minSaving,
    };
    const blocker = strandedBy(trial) ?? shortfallOf(exchange);
    if (!blocker) return exchange;
    const holdsRoom = blocker.code === 'NoSaving' && exchange.evictions < trial.moving.length;
    this.#refuse(leaving, holdsRoom ? HOLDS_HEADROOM : blocker);
    return undefined;
  }

  #refuse([first, second]: readonly Candidate[], blocker: Blocker): void {
    if (first && !second) this.#agenda.blockers.set(first.name, blocker);
  }
}

function describe({ leaving, purchases, homes }: Trial): string {
  const subject = leaving.length === 1 ? 'Its pods' : `The pods of these ${leaving.length} nodes`;
  if (purchases.length === 0) return `${subject} fit on other nodes.`;
  const bought = `${plural(purchases.length, 'new node')} (${typesOf(purchases)})`;
  return `${subject} fit on ${homes.size > 0 ? 'other nodes and ' : ''}${bought} for less.`;
}
