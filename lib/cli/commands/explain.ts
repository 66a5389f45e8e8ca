import { Command } from 'commander';
import type { ExplainFlags } from '../admin/explain.ts';
import { outputOption, withClusterOptions } from './options.ts';

const HELP = `
It decides as the functions would now, says whether they are running, and changes nothing.

Examples:
  dovetail explain shop/web-7d4b9c-x2x4q
  dovetail explain node/ip-10-0-1-7.ec2.internal -o json`;

export function explainCommand(): Command {
  return withClusterOptions(new Command('explain'))
    .description('Say why a pod waits, or why a node stays.')
    .argument('<subject>', "POD, NAMESPACE/POD, or node/NAME with a Node's name, a NodeClaim's or an instance's id")
    .option('-n, --namespace <name>', "the pod's namespace (default: the context's)")
    .addOption(outputOption(['table', 'json']))
    .addHelpText('after', HELP)
    .action(async (subject: string, flags: ExplainFlags) =>
      (await import('../admin/explain.ts')).runExplain(subject, flags),
    );
}
