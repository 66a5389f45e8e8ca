import type { SimulatedWorkload, TraceRow } from '../../../sandbox/simulate/scenario.ts';
import { keyOf, namespaceOf } from '../../model/objects/meta.ts';
import { groupBy } from '../../model/values/collections.ts';
import { SECOND } from '../../model/values/duration.ts';
import { Diagnostics, InputError } from '../input/manifests/diagnostics.ts';
import { readSources, type Source } from '../input/manifests/sources.ts';
import { suggestion } from '../input/manifests/spelling.ts';
import { quote } from '../input/manifests/values.ts';
import { type CsvRow, type CsvTable, type Delimiter, parseNumber, readCsv } from './csv.ts';
import { SIMULATION_LIMITS } from './limits.ts';

type Column = 'seconds' | 'workload' | 'replicas' | 'runSeconds';

/** A trace whose rows have not been checked yet, since that takes the workloads. */
export interface TraceFile extends CsvTable<Column> {
  name: string;
}

/** What is wrong with one row. It is worded only if it will be shown, since finding a near name takes time. */
type Refusal = () => string;

const MAX_SECONDS = SIMULATION_LIMITS.hours * 3600;

/** Reads a file, or `-`. Throws an `InputError` if it is no table with a trace's columns. */
export async function readTraceFile(path: string): Promise<TraceFile> {
  const diagnostics = new Diagnostics();
  const [source] = await readSources([path], diagnostics, SIMULATION_LIMITS.traceBytes);
  diagnostics.throwIfProblems();
  if (!source || source.discovered) throw new InputError([`${path}: is a folder, and a trace is one CSV file`]);
  return parseTraceFile(source);
}

export function parseTraceFile(source: Source): TraceFile {
  const table = readCsv<Column>(source, {
    required: ['seconds', 'workload', 'replicas'],
    optional: ['runSeconds'],
    maxRows: SIMULATION_LIMITS.traceRows,
  });
  return { ...table, name: source.name };
}

/** The rows in order of time, and those of one time in the file's order. Throws an `InputError` that lists the bad ones. */
export function traceRowsOf(file: TraceFile, workloads: readonly SimulatedWorkload[]): TraceRow[] {
  const diagnostics = new Diagnostics();
  const named = workloads.flatMap((workload) => namesOf(workload).map((name) => ({ name, workload })));
  const byName = new Map(
    [...groupBy(named, ({ name }) => name)].map(([name, all]) => [name, all.map(({ workload }) => workload)]),
  );
  const rows = file.rows.flatMap((row) => {
    const checked = checkRow(row, file.delimiter, byName);
    if (typeof checked !== 'function') return checked;
    diagnostics.problem(() => `${file.name}:${row.line}: ${checked()}`);
    return [];
  });
  diagnostics.throwIfProblems();
  return rows.sort((a, b) => a.atMs - b.atMs);
}

/** As `--replicas` takes them. */
function namesOf(workload: SimulatedWorkload): string[] {
  return workload.kind === 'Pod' ? [] : [keyOf(workload), workload.metadata.name, fullName(workload)];
}

function fullName(workload: SimulatedWorkload): string {
  return `${namespaceOf(workload)}/${workload.kind}/${workload.metadata.name}`;
}

function checkRow(
  { cell, surplus }: CsvRow<Column>,
  delimiter: Delimiter,
  byName: ReadonlyMap<string, SimulatedWorkload[]>,
): TraceRow | Refusal {
  if (surplus !== undefined) return () => `has more values than the header has columns: ${quote(surplus)}`;
  const numberIn = (column: Column): number | Refusal => checkNumber(column, cell(column), delimiter);
  const mustBe = (column: Column, what: string): Refusal => {
    return () => `${column}: must be ${what}; found ${quote(cell(column))}`;
  };

  const seconds = numberIn('seconds');
  if (typeof seconds === 'function') return seconds;
  if (seconds > MAX_SECONDS) return mustBe('seconds', `counted from the start, up to ${MAX_SECONDS} (31 days)`);
  const replicas = numberIn('replicas');
  if (typeof replicas === 'function') return replicas;
  if (!Number.isInteger(replicas)) return mustBe('replicas', 'a whole number');
  if (replicas > SIMULATION_LIMITS.pods) return mustBe('replicas', `at most ${SIMULATION_LIMITS.pods}, the limit`);
  const runSeconds = cell('runSeconds') === '' ? undefined : numberIn('runSeconds');
  if (typeof runSeconds === 'function') return runSeconds;

  const workload = findWorkload(cell('workload'), runSeconds !== undefined, byName);
  if (typeof workload === 'function') return workload;
  const runMs = runSeconds === undefined ? undefined : Math.round(runSeconds * SECOND);
  return { atMs: Math.round(seconds * SECOND), workload, replicas, runMs };
}

function checkNumber(column: Column, text: string, delimiter: Delimiter): number | Refusal {
  const number = parseNumber(text, delimiter);
  if (number === 'Ambiguous') {
    const [whole, fraction] = [text.replace(/[.,]/, ''), `${text}0`];
    return () => `${column}: ${quote(text)} can be read in two ways; write ${whole} or ${fraction}`;
  }
  if (number !== undefined && Number.isFinite(number) && number >= 0) return Math.abs(number);
  return () => (text === '' ? `${column}: is empty` : `${column}: must be a number, 0 or more; found ${quote(text)}`);
}

function findWorkload(
  name: string,
  isRun: boolean,
  byName: ReadonlyMap<string, SimulatedWorkload[]>,
): SimulatedWorkload | Refusal {
  if (name === '') return () => 'workload: is empty';
  const named = byName.get(name) ?? [];
  const fitting = named.filter(({ kind }) => (kind === 'Job') === isRun);
  const [workload, another] = fitting;
  if (another) return () => `workload: ${quote(name)} could be ${fitting.slice(0, 5).map(fullName).join(' or ')}`;
  if (workload) return workload;
  const [misused] = named;
  if (!misused) {
    return () =>
      `workload: no Deployment, StatefulSet or Job is named ${quote(name)}${suggestion(name, byName.keys())}`;
  }
  return () =>
    isRun
      ? `runSeconds: must be empty, since ${name} is a ${misused.kind}; only a Job's pods run for a set time`
      : `runSeconds: is empty, but ${name} is a Job; say how long its pods run`;
}
