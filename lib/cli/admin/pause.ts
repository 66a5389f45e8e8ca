import type { KubeconfigChoice } from '../../adapters/kubernetes/kubeconfig.ts';
import type { Activity } from '../../model/pause.ts';
import { describePause, type Pause, type PauseChange, readPauses, setPaused } from '../operations/pause.ts';
import type { Terminal } from '../render/terminal.ts';
import { withCluster } from './connect-cluster.ts';
import { type OutputFlags, print, prose } from './print.ts';

export interface PauseFlags extends KubeconfigChoice, OutputFlags {
  only?: Activity;
}

/** `dovetail pause -o json`. `paused` lists every pause in effect, not only the one that was changed. */
interface PauseReport {
  changed: boolean;
  paused: Pause[];
}

export async function runPause(
  to: PauseChange['to'],
  provisioner: string | undefined,
  flags: PauseFlags,
): Promise<void> {
  const result = await withCluster(flags, async ({ cluster }) => ({
    changed: await setPaused(cluster, { to, provisioner, only: flags.only }),
    paused: await readPauses(cluster),
  }));
  print(flags, result, (report, terminal) => renderPauseReport(to, report, terminal));
}

function renderPauseReport(to: PauseChange['to'], { changed, paused }: PauseReport, terminal: Terminal): string[] {
  const done = to === 'pause' ? 'Paused.' : 'Resumed.';
  const lines = [changed ? done : 'Nothing changed.', ...paused.map(describePause)];
  if (paused.length === 0) lines.push('Nothing is paused.');
  if (to === 'pause' && paused.some(({ activities }) => activities.includes('disruption'))) {
    lines.push('While disruption is paused, not even a spot warning drains a node.');
  }
  return [lines.map((line) => prose(line, terminal)).join('\n')];
}
