import { Command, InvalidArgumentError, Option } from 'commander';
import { sumBy } from '../../lib/model/values/collections.ts';
import { HOUR } from '../../lib/model/values/duration.ts';
import { messageOf } from '../../lib/model/values/errors.ts';
import { FAULTS } from './faults/profile.ts';
import type { Outcome } from './run-seed.ts';
import { type BatchOptions, runBatch, seeds } from './running/batch.ts';
import { countsOf, failureOf } from './running/report.ts';
import { SABOTAGES } from './running/sabotage.ts';

const SEEDS = 10_000;
const MAX_SEEDS_PER_MUTATION = 1000;
/** In this many seeds, a fault that never fires is a broken one. */
const SEEDS_FOR_EVERY_FAULT = 200;
const PROGRESS_EVERY = 500;

function parseCount(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1 to 999999999.');
  return Number(text);
}

const options = new Command('npm run chaos --')
  .description('Run the shipped functions through seeded faults on a virtual clock, and check the invariants.')
  .option('--seeds <count>', `how many seeds (default: ${SEEDS}; with --mutate, until one fails)`, parseCount)
  .option('--from <seed>', 'the first seed', parseCount, 1)
  .option('--workers <count>', 'how many threads (default: one for each core)', parseCount)
  .addOption(
    new Option('--seed <seed>', 'replay one seed, and tell its story')
      .argParser(parseCount)
      .conflicts(['seeds', 'from']),
  )
  .option('--calls', 'with --seed, tell of every external call too')
  .addOption(
    new Option('--mutate [safeguards...]', 'take out each safeguard in turn, and expect failures')
      .choices(Object.keys(SABOTAGES))
      .conflicts(['seed', 'without']),
  )
  .addOption(new Option('--without <safeguard>', 'take out one safeguard').choices(Object.keys(SABOTAGES)))
  .parse()
  .opts<{
    seeds?: number;
    from: number;
    workers?: number;
    seed?: number;
    calls?: true;
    mutate?: true | string[];
    without?: string;
  }>();
const batch: BatchOptions = { workers: options.workers, sabotage: SABOTAGES[options.without ?? ''] };

async function replay(seed: number): Promise<boolean> {
  const [outcome] = await runBatch([{ seed, detail: options.calls ? 'calls' : 'timeline' }], batch);
  console.log(outcome?.timeline?.join('\n') ?? '');
  console.log(outcome?.violation ? failureOf(outcome, options.without) : `Seed ${seed} passed.`);
  return !outcome?.violation;
}

async function explore(count: number): Promise<boolean> {
  const startedAt = performance.now();
  let done = 0;
  const outcomes = await runBatch(seeds(options.from, count), {
    ...batch,
    onOutcome(outcome) {
      if (outcome.violation) console.log(failureOf(outcome, options.without));
      if (++done % PROGRESS_EVERY === 0) console.error(`${done} of ${count} seeds`);
    },
  });
  const passed = outcomes.filter(({ violation }) => !violation).length;
  const hours = sumBy(outcomes, ({ simulatedMs }) => simulatedMs) / HOUR;
  const seconds = (performance.now() - startedAt) / 1000;
  const { user, system } = process.cpuUsage();
  const cost = `${seconds.toFixed(0)} s, at ${((user + system) / 1000 / count).toFixed(0)} ms of CPU a seed`;
  console.log(
    `\n${countsOf(outcomes)}\n\n${passed} of ${count} seeds passed: ${hours.toFixed(0)} simulated hours in ${cost}.`,
  );
  const idle =
    count < SEEDS_FOR_EVERY_FAULT ? [] : FAULTS.filter((fault) => !outcomes.some(({ faults }) => faults[fault]));
  if (idle.length > 0) console.log(`These faults never fired: ${idle.join(', ')}.`);
  return passed === count && idle.length === 0;
}

/** Stops at the first seed that shows each sabotage up, unless told how many to run. */
async function mutate(count: number | undefined): Promise<boolean> {
  let caughtAll = true;
  for (const [name, sabotage] of Object.entries(SABOTAGES)) {
    if (Array.isArray(options.mutate) && !options.mutate.includes(name)) continue;
    const isCaught = ({ violation }: Outcome): boolean => violation?.invariant === sabotage.breaks;
    const onOutcome = count ? undefined : isCaught;
    const outcomes = await runBatch(seeds(options.from, count ?? MAX_SEEDS_PER_MUTATION), {
      ...batch,
      sabotage,
      onOutcome,
    });
    const caught = outcomes.filter(isCaught);
    console.log(
      `Without ${sabotage.removes}\n${caught.length} of ${outcomes.length} seeds broke "${sabotage.breaks}".`,
    );
    console.log(caught[0] ? `${failureOf(caught[0], name)}\n` : 'THE SIMULATION DID NOT BITE.\n');
    caughtAll &&= caught.length > 0;
  }
  return caughtAll;
}

function run(): Promise<boolean> {
  if (options.seed) return replay(options.seed);
  return options.mutate ? mutate(options.seeds) : explore(options.seeds ?? SEEDS);
}

try {
  if (!(await run())) process.exitCode = 1;
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
