import { Command } from 'commander';
import type { StatusFlags } from '../admin/status.ts';
import { outputOption, withClusterOptions } from './options.ts';

const HELP = `
It needs read access to the cluster, and no AWS credentials.

Examples:
  dovetail status
  dovetail status -o json | jq .functions.state`;

export function statusCommand(): Command {
  return withClusterOptions(new Command('status'))
    .description('Show nodes, cost, limits and waiting pods, and whether the functions are running.')
    .addOption(outputOption(['table', 'json']))
    .addHelpText('after', HELP)
    .action(async (flags: StatusFlags) => (await import('../admin/status.ts')).runStatus(flags));
}
