import { readdir } from 'node:fs/promises';
import { basename } from 'node:path';
import { Argument, Command, InvalidArgumentError, Option } from 'commander';
import { messageOf } from '../../lib/model/values/errors.ts';
import { publish, render } from './publish.ts';
import type { Suite } from './suite.ts';

function parseRuns(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number, 1 or more.');
  return Number(text);
}

function parsePattern(text: string): RegExp {
  try {
    return new RegExp(text);
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

const suites = (await readdir(new URL('suites', import.meta.url))).map((file) => basename(file, '.ts'));
const command = new Command('npm run bench --')
  .description('Measure Dovetail against its targets. A wrong result fails the run; a missed target is only reported.')
  .addArgument(new Argument('[suites...]', 'which to run; all, if none is named').choices(suites))
  .option('--runs <count>', 'repeats of each timing, of which the median counts', parseRuns, 5)
  .option('--only <pattern>', 'only the cases whose names match', parsePattern)
  .addOption(new Option('--write', 'put the results into docs/performance.md').conflicts('only'))
  .parse();
const { runs, only = /(?:)/, write } = command.opts<{ runs: number; only?: RegExp; write?: boolean }>();

for (const name of command.args.length > 0 ? command.args : suites) {
  try {
    const suite: Suite = (await import(`./suites/${name}.ts`)).default;
    const report = await suite({ runs, only, progress: (text) => console.error(`${name}: ${text}`) });
    console.log(`\n## ${name}\n\n${render(name, report)}\n`);
    if (write) await publish(name, report);
  } catch (error) {
    console.error(`${name} failed: ${messageOf(error)}`);
    process.exitCode = 1;
  }
}
