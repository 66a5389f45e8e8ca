import { Command, InvalidArgumentError } from 'commander';
import { SIMULATION_LIMITS } from '../simulate/limits.ts';
import type { SimulateFlags } from '../simulate/run.ts';
import { catalogOption, filesOption, noCapacityOption, outputOption, withClusterOptions } from './options.ts';

const MAX_SEED = 2 ** 31 - 1;

const HELP = `
The trace is a CSV file. A row scales a Deployment or StatefulSet or, with runSeconds, starts pods of a Job:
  seconds,workload,replicas,runSeconds
  0,default/web,12,
  900,default/web,20,
  905,default/report,3,1800

It needs no AWS account, and changes nothing in any cluster. The same seed gives the same result.

Examples:
  dovetail simulate -f app.yaml --trace day.csv
  dovetail simulate --from-cluster --trace day.csv -o html > day.html
  dovetail simulate -f spot.yaml -f app.yaml --trace day.csv --spot-interruptions 5`;

export function simulateCommand(): Command {
  const command = new Command('simulate')
    .description('Run the real functions through a trace of your workloads, and show the bill, evictions and outages.')
    .addOption(filesOption())
    .option('--from-cluster', "read the cluster's workloads and resources, and lay any files over them")
    .requiredOption('--trace <file>', 'a CSV file of what scales when, or - for standard input')
    .option('--hours <n>', "how long to run (default: until the trace's last row, rounded up to an hour)", hours)
    .addOption(catalogOption())
    .option('--seed <n>', 'decides ties, delays and spot interruptions', seed, 1)
    .addOption(noCapacityOption())
    .option('--spot-interruptions <percent-per-hour>', 'how many of the spot instances EC2 takes back', percent)
    .addOption(outputOption(['table', 'json', 'html']));
  return withClusterOptions(command)
    .addHelpText('after', HELP)
    .action(async (flags: SimulateFlags) => (await import('../simulate/run.ts')).runSimulate(flags));
}

/** NaN, which is in no range, for anything but digits with or without decimals. */
function decimal(text: string): number {
  return /^(\d+(\.\d+)?|\.\d+)$/.test(text) ? Number(text) : Number.NaN;
}

function hours(text: string): number {
  const value = decimal(text);
  if (value > 0 && value <= SIMULATION_LIMITS.hours) return value;
  throw new InvalidArgumentError(
    `It must be a number above 0 and up to ${SIMULATION_LIMITS.hours}, such as 24 or 0.5.`,
  );
}

function seed(text: string): number {
  const value = decimal(text);
  if (Number.isInteger(value) && value <= MAX_SEED) return value;
  throw new InvalidArgumentError(`It must be a whole number from 0 to ${MAX_SEED}.`);
}

function percent(text: string): number {
  const value = decimal(text.replace(/%$/, ''));
  if (value <= 100) return value;
  throw new InvalidArgumentError('It must be a percentage from 0 to 100, such as 5 or 0.5.');
}
