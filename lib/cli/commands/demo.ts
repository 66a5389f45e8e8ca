import { Command } from 'commander';
import type { DemoFlags } from '../demo/demo.ts';
import { catalogOption, filesOption, replicasOption } from './options.ts';

const HELP = `
It needs no account and no cluster, and runs on a simulated clock. Exit status: 1 if any part of the cycle fails.

Examples:
  dovetail demo
  dovetail demo -f nodepool.yaml -f app.yaml --replicas web=50`;

export function demoCommand(): Command {
  return new Command('demo')
    .description('Watch pods get nodes, and the nodes go again, in the sandbox.')
    .addOption(filesOption())
    .addOption(catalogOption())
    .addOption(replicasOption())
    .addHelpText('after', HELP)
    .action(async (flags: DemoFlags) => (await import('../demo/demo.ts')).runDemo(flags));
}
