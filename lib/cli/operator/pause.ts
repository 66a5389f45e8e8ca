import type { KubeconfigChoice } from '../../adapters/kubernetes/kubeconfig.ts';
import type { Activity } from '../../model/pause.ts';
import { describePause, type Pause, readPauses, type Turn, turnSwitch } from '../operations/pause.ts';
import type { Terminal } from '../render/terminal.ts';
import { withCluster } from './connect.ts';
import { type OutputFlags, print, prose } from './print.ts';

export interface SwitchFlags extends KubeconfigChoice, OutputFlags {
  only?: Activity;
}

/** `dovetail pause -o json`. `paused` lists every switch that is on, not only the one that was turned. */
interface Outcome {
  changed: boolean;
  paused: Pause[];
}

export async function runSwitch(to: Turn['to'], provisioner: string | undefined, flags: SwitchFlags): Promise<void> {
  const outcome = await withCluster(flags, async ({ cluster }) => ({
    changed: await turnSwitch(cluster, { to, provisioner, only: flags.only }),
    paused: await readPauses(cluster),
  }));
  print(flags, outcome, (report, terminal) => renderOutcome(to, report, terminal));
}

function renderOutcome(to: Turn['to'], { changed, paused }: Outcome, terminal: Terminal): string[] {
  const done = to === 'pause' ? 'Paused.' : 'Resumed.';
  const lines = [changed ? done : 'Nothing changed.', ...paused.map(describePause)];
  if (paused.length === 0) lines.push('Nothing is paused.');
  if (to === 'pause' && paused.some(({ activities }) => activities.includes('disruption'))) {
    lines.push('While disruption is paused, not even a spot warning drains a node.');
  }
  return [lines.map((line) => prose(line, terminal)).join('\n')];
}
