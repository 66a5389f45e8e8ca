import { HOUR, MINUTE, SECOND } from '../../lib/model/values/duration.ts';
import { startSimulation } from '../../sandbox/simulation.ts';
import { FaultyLine } from './faults/calls.ts';
import { disturbEvents, forgeEvents } from './faults/events.ts';
import { linksThrough } from './faults/links.ts';
import { behaviourOf, hideInstances } from './faults/machines.ts';
import { Spells } from './faults/outages.ts';
import { Weather } from './faults/profile.ts';
import { checkLog, watchManners } from './invariants/api-usage.ts';
import { remains, unsettled } from './invariants/convergence.ts';
import { Moves } from './invariants/moves.ts';
import { watchRemovals } from './invariants/removals.ts';
import { watchSpending } from './invariants/spending.ts';
import { Dice } from './random.ts';
import { Trial, type Violation } from './run-context.ts';
import { deleteProvisioner, objectToMoves, scheduleHappenings } from './scenario/external-events.ts';
import { CATALOG, generateWorld, START, type World } from './scenario/generate.ts';
import { install } from './scenario/install.ts';
import { type Detail, recordStory } from './timeline.ts';

/** Long enough for a registration time-out and the pauses of a breaker after it. */
const SETTLES_WITHIN_MS = 2 * HOUR;
/** Longer than the sweep's and the disruption pass's intervals, so that each has seen the settled cluster. */
const STAYS_SETTLED_MS = 2 * MINUTE;
const LOOK_EVERY_MS = 7 * SECOND;

export interface Outcome extends Pick<Trial, 'faults' | 'happenings' | 'violation'> {
  seed: number;
  simulatedMs: number;
  story?: string[];
}

/** A storm of faults and happenings, then calm until the cluster has settled, then the deletion of everything. */
export async function runSeed(seed: number, detail?: Detail): Promise<Outcome> {
  const dice = new Dice(seed).fork();
  const weather = new Weather(dice.fork());
  const trial = await startTrial(seed, generateWorld(dice.fork()), weather);
  const story = detail && recordStory(trial, detail);
  void install(trial);
  scheduleHappenings(trial, dice.fork());
  objectToMoves(trial, dice.fork());
  await trial.run(trial.world.stormMs);

  trial.emit('line', 'world', 'The faults stop');
  weather.clear();
  trial.simulation.account.conditions.noCapacity = undefined;
  void stopExpiry(trial);
  await eventually(trial, unsettled, STAYS_SETTLED_MS);

  if (!trial.violation) void deleteEverything(trial);
  await eventually(trial, remains, 0);
  checkLog(trial);
  await trial.simulation.stop();
  const { faults, happenings, violation } = trial;
  return { seed, faults, happenings, violation, simulatedMs: trial.elapsedMs(), story };
}

/** Starts the functions with the faults of `weather` armed, under the invariants that hold at every step. */
export async function startTrial(seed: number, world: World, weather: Weather): Promise<Trial> {
  const simulation = await startSimulation({
    catalog: CATALOG,
    seed,
    startAt: START,
    dormant: true,
    webhook: world.hasWebhook,
    conditions: weather.has('paged read cut short') ? { maxPageSize: 3 } : {},
    behaviour: (machine) => behaviourOf(trial, weather, machine),
    wire: (links, instance) => linksThrough(new FaultyLine(trial, weather, spells, instance), links, instance),
  });
  const trial: Trial = new Trial(world, simulation);
  const spells: Spells = new Spells(trial, weather, world.stormMs);
  disturbEvents(trial, weather);
  forgeEvents(trial, weather, world.stormMs);
  hideInstances(trial, weather);
  watchSpending(trial);
  watchManners(trial);
  watchRemovals(trial, new Moves(trial));
  simulation.runner.start();
  return trial;
}

/** Runs until `check` has passed twice, `staysMs` apart, with no instance started or ended in between. */
async function eventually(
  trial: Trial,
  check: (trial: Trial) => Violation | undefined,
  staysMs: number,
): Promise<void> {
  const { clock, account } = trial.simulation;
  const fleet = (): string =>
    account.instances
      .all()
      .map(({ state }) => state)
      .join();
  const giveUpAt = clock.now() + SETTLES_WITHIN_MS;
  let lacking: Violation = { invariant: 'the queues go quiet', detail: 'nodes keep coming and going' };
  let settled: { at: number; fleet: string } | undefined;
  while (!trial.violation) {
    const found = check(trial);
    if (!found && settled?.fleet !== fleet()) settled = { at: clock.now(), fleet: fleet() };
    if (!found && settled && clock.now() >= settled.at + staysMs) return;
    lacking = found ?? lacking;
    if (clock.now() >= giveUpAt) trial.violated(lacking.invariant, lacking.detail);
    else await trial.run(LOOK_EVERY_MS);
  }
}

/** Nodes that expire every few minutes would never come to rest. */
async function stopExpiry({ simulation: { cluster } }: Trial): Promise<void> {
  const patch = { spec: { disruption: { expireAfter: 'Never' } } };
  const expiring = cluster.store.all('Provisioner').filter(({ spec }) => spec.disruption.expireAfter !== 'Never');
  await Promise.allSettled(expiring.map(({ metadata }) => cluster.patch('Provisioner', metadata, patch)));
}

async function deleteEverything(trial: Trial): Promise<void> {
  trial.emit('line', 'world', 'Every workload and provisioner is deleted');
  for (const app of trial.world.apps) trial.simulation.workloads.scale(app, 0);
  await Promise.all(trial.world.pools.map(({ name }) => deleteProvisioner(trial, name)));
}
