import { Command } from 'commander';
import type { DoctorFlags } from '../admin/doctor.ts';
import { outputOption, withAccountOptions, withClusterOptions } from './options.ts';

const HELP = `
Its only write is one Event, which probes the webhook. Exit status: 1 if a check fails.

Examples:
  dovetail doctor
  dovetail doctor --context prod --profile prod -o json`;

export function doctorCommand(): Command {
  return withAccountOptions(withClusterOptions(new Command('doctor')))
    .description('Check an installation, in the cluster and in AWS, and say how to mend each fault.')
    .option('--stack <name>', "the CloudFormation stack's name (default: dovetail-CLUSTER)")
    .addOption(outputOption(['table', 'json']))
    .addHelpText('after', HELP)
    .action(async (flags: DoctorFlags) => (await import('../admin/doctor.ts')).runDoctor(flags));
}
