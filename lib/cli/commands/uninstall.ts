import { Command, InvalidArgumentError } from 'commander';
import { durationSchema } from '../../model/values/duration.ts';
import type { UninstallFlags } from '../admin/uninstall.ts';
import { outputOption, withAccountOptions, withClusterOptions } from './options.ts';

const HELP = `
It is safe to run again. On a terminal it asks first. Remove the stack after it, and the cluster last.

Examples:
  dovetail uninstall --dry-run
  dovetail uninstall
  dovetail uninstall --force --cluster old-cluster --region eu-west-1`;

export function uninstallCommand(): Command {
  return withAccountOptions(withClusterOptions(new Command('uninstall')))
    .description('Drain and terminate every node, then delete launch templates, webhooks, RBAC and CRDs.')
    .option('--dry-run', 'list what would be removed, and change nothing')
    .option('--force', 'terminate with no drain, past PDBs and pauses; works when the API server is gone')
    .option('-y, --yes', 'do not ask')
    .option('--timeout <duration>', 'how long to wait for the nodes to go', duration, '15m')
    .addOption(outputOption(['table', 'json']))
    .addHelpText('after', HELP)
    .action(async (flags: UninstallFlags) => (await import('../admin/uninstall.ts')).runUninstall(flags));
}

function duration(text: string): string {
  if (!durationSchema.safeParse(text).success)
    throw new InvalidArgumentError('It must be a duration, such as 90s or 1h.');
  return text;
}
