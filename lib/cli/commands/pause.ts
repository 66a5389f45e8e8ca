import { Command, Option } from 'commander';
import { ACTIVITIES } from '../../model/pause.ts';
import type { PauseFlags } from '../admin/pause.ts';
import { outputOption, withClusterOptions } from './options.ts';

const PAUSE_HELP = `
"disruption" is every eviction and termination, even after a spot warning. The switch is the annotation
dovetail.sh/paused, on the provisioner or on the Settings.

Examples:
  dovetail pause
  dovetail pause gpu --only launch`;

const RESUME_HELP = `
The cluster's switch and each provisioner's are separate. It lists those that are still on.

Examples:
  dovetail resume
  dovetail resume gpu --only launch`;

export function pauseCommand(): Command {
  return pauseOrResumeCommand(
    'pause',
    'Stop launching and removing nodes. Those that run are left as they are.',
    PAUSE_HELP,
  );
}

export function resumeCommand(): Command {
  return pauseOrResumeCommand('resume', 'Lift a pause.', RESUME_HELP);
}

function pauseOrResumeCommand(to: 'pause' | 'resume', description: string, help: string): Command {
  return withClusterOptions(new Command(to))
    .description(description)
    .argument('[provisioner]', 'one provisioner (default: the whole cluster)')
    .addOption(new Option('--only <activity>', 'one activity (default: both)').choices(ACTIVITIES))
    .addOption(outputOption(['table', 'json']))
    .addHelpText('after', help)
    .action(async (provisioner: string | undefined, flags: PauseFlags) =>
      (await import('../admin/pause.ts')).runPause(to, provisioner, flags),
    );
}
