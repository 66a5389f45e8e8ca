import { Command, InvalidArgumentError } from 'commander';
import type { SandboxFlags } from '../sandbox/run.ts';
import { catalogOption, noCapacityOption } from './options.ts';

const HELP = `
The account is cluster "demo" in us-east-1. Its subnets and security group are tagged karpenter.sh/discovery: demo,
and it accepts any role name. It lives in memory: its instances end with the sandbox. Given the same kubeconfig,
status, explain, doctor, pause and uninstall work on it, and need no AWS credentials.

Example:
  dovetail sandbox --kubeconfig ./kubeconfig --no-capacity '\\.spot\\.'`;

export function sandboxCommand(): Command {
  return new Command('sandbox')
    .description('Install into a local API server and run every function against it, with stand-in AWS and kubelets.')
    .requiredOption('--kubeconfig <file>', "an administrator's kubeconfig for the API server")
    .option('--context <name>', 'the kubeconfig context to use')
    .addOption(catalogOption())
    .option('--boot-seconds <n>', 'how long an instance takes to join', seconds, 2)
    .addOption(noCapacityOption())
    .option('--no-webhook', 'install no webhooks, and rely on the sweep alone')
    .option('--allow-remote', 'accept an API server that is not on loopback')
    .option('--quiet', 'leave out debug lines and metrics')
    .addHelpText('after', HELP)
    .action(async (flags: SandboxFlags) => (await import('../sandbox/run.ts')).runSandbox(flags));
}

function seconds(text: string): number {
  if (!/^\d+(\.\d+)?$/.test(text)) throw new InvalidArgumentError('It must be a number of seconds, such as 2 or 0.5.');
  return Number(text);
}
