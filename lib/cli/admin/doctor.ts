import { plural } from '../../model/values/text.ts';
import type { CheckResult } from '../operations/doctor/check-result.ts';
import { type Diagnosis, diagnose } from '../operations/doctor/doctor.ts';
import type { DoctorOptions } from '../operations/doctor/facts.ts';
import { type Terminal, wrap } from '../render/terminal.ts';
import { type AccountFlags, connectOperator } from './connect-account.ts';
import { type OutputFlags, print, prose } from './print.ts';

export type DoctorFlags = AccountFlags & DoctorOptions & OutputFlags;

const RESULT_LABELS = {
  Passed: ['ok', 'green'],
  Skipped: ['skip', 'dim'],
  Warning: ['WARN', 'yellow'],
  Failed: ['FAIL', 'red'],
} as const;
const LABEL_WIDTH = 6;

export async function runDoctor(flags: DoctorFlags): Promise<void> {
  const diagnosis = await diagnose(await connectOperator(flags), flags);
  print(flags, diagnosis, renderDiagnosis);
  if (!diagnosis.healthy) process.exitCode = 1;
}

export function renderDiagnosis({ checks }: Diagnosis, terminal: Terminal): string[] {
  const { colors } = terminal;
  const nameWidth = Math.max(...checks.map(({ check }) => check.length)) + 2;
  const lines = checks.flatMap(({ check, result, message, remedy }) => {
    const [mark, color] = RESULT_LABELS[result];
    const lead = mark.padEnd(LABEL_WIDTH) + check.padEnd(nameWidth);
    const finding = colors[color](mark) + prose(message, terminal, lead).slice(mark.length);
    return remedy ? [finding, prose(remedy, terminal, '-> '.padStart(lead.length))] : finding;
  });
  const count = (result: CheckResult['result']): number => checks.filter((each) => each.result === result).length;
  const totals = `${count('Passed')} passed, ${count('Failed')} failed, ${plural(count('Warning'), 'warning')}, ${count('Skipped')} skipped.`;
  return [lines.join('\n'), wrap(colors.bold(totals), terminal)];
}
