import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { InputError } from '../../../lib/cli/input/manifests/diagnostics.ts';
import { parseNumber } from '../../../lib/cli/simulate/csv.ts';
import { SIMULATION_LIMITS } from '../../../lib/cli/simulate/limits.ts';
import { scenarioOf } from '../../../lib/cli/simulate/scenario.ts';
import { parseTraceFile, readTraceFile, type TraceFile, traceRowsOf } from '../../../lib/cli/simulate/trace.ts';
import { HOUR } from '../../../lib/model/values/duration.ts';
import { folderOf } from '../input/support.ts';
import { HEADER, inventoryWith, podSpec, traceWith, workload } from './support.ts';

const inventory = inventoryWith([
  workload('Deployment', 'web', { replicas: 2 }),
  workload('Job', 'report'),
  workload('Deployment', 'twin'),
  workload('StatefulSet', 'twin'),
  workload('Job', 'twin'),
]);
const rowsOf = (file: TraceFile) =>
  traceRowsOf(file, inventory.workloads).map(({ atMs, workload, replicas, runMs }) => [
    atMs,
    `${workload.kind} ${workload.metadata.name}`,
    replicas,
    runMs,
  ]);
const read = (text: string) => rowsOf(parseTraceFile({ name: 'day.csv', text }));

const CLEAN = `${HEADER}\n0,default/web,12,\n900,default/web,20,\n905,default/report,3,1800\n`;
const ROWS = [
  [0, 'Deployment web', 12, undefined],
  [900_000, 'Deployment web', 20, undefined],
  [905_000, 'Job report', 3, 1_800_000],
];

describe('a trace', () => {
  it.each([
    ['nothing odd', CLEAN],
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['CR', CLEAN.replaceAll('\n', '\r')],
    ['mixed line ends', CLEAN.replace('\n', '\r\n')],
    ['semicolons', CLEAN.replaceAll(',', ';')],
    ['tabs', CLEAN.replaceAll(',', '\t')],
    ["Excel's sep line", `sep=;\n${CLEAN.replaceAll(',', ';')}`],
    ['quotes', CLEAN.replace(/[^,\n]+/g, '"$&"')],
    ['spaces around values', CLEAN.replaceAll(',', ' , ')],
    ['empty rows and columns', `,,,,\n${CLEAN.replaceAll('\n', ',,\n\n')},,,,,\n,,,,,\n`],
    ['no trailing commas', CLEAN.replaceAll(',\n', '\n')],
    ['a title and a comment', `Monday, as measured\n\n${CLEAN}# end\n`],
    ['another spelling of the header', CLEAN.replace(HEADER, 'Seconds,WORKLOAD, Replicas ,Run Seconds')],
    ['a repeated header', CLEAN.replace('900', `${HEADER}\n900`)],
    ['decimal points', CLEAN.replace(/\d+/g, '$&.0')],
    ['decimal commas', CLEAN.replaceAll(',', ';').replace(/\d+/g, '$&,00')],
    ['a thousands separator', CLEAN.replace('1800', '"1,800"')],
    ['bare names', CLEAN.replaceAll('default/', '')],
    [
      'its columns and rows in another order, and a column of notes',
      'note,runSeconds,replicas,workload,seconds\n"a, ""b""",1800,3,default/report,905\n,,20,default/web,900\n,,12,default/web,0',
    ],
  ])('reads the same with %s', (_, text) => {
    expect(read(text)).toEqual(ROWS);
  });

  it.each([
    ['UTF-8', Buffer.from(`\ufeff${CLEAN}`)],
    ['UTF-16', Buffer.from(`\ufeff${CLEAN.replaceAll(',', '\t')}`, 'utf16le')],
  ])('reads the same from a file in %s with a byte order mark', async (_, bytes) => {
    expect(rowsOf(await readTraceFile(join(folderOf({ 'day.csv': bytes }), 'day.csv')))).toEqual(ROWS);
  });

  it('needs no runSeconds column', () => {
    expect(read('seconds,workload,replicas\n0,web,12')).toEqual([ROWS[0]]);
  });

  it('tells workloads of one name apart by runSeconds, or by their kind', () => {
    expect(read(`${HEADER}\n0,twin,1,5\n0,default/StatefulSet/twin,1`).map(([, name]) => name)).toEqual([
      'Job twin',
      'StatefulSet twin',
    ]);
  });

  it.each([
    [
      '0,default/wbe,1,',
      /workload: no Deployment, StatefulSet or Job is named "default\/wbe"; did you mean default\/web\?/,
    ],
    ['0,,1,', /workload: is empty/],
    ['0,twin,1,', /workload: "twin" could be default\/StatefulSet\/twin or default\/Deployment\/twin/],
    ['0,web,1,60', /runSeconds: must be empty, since web is a Deployment/],
    ['0,report,1,', /runSeconds: is empty, but report is a Job/],
    ['0,report,1,-5', /runSeconds: must be a number, 0 or more; found "-5"/],
    ['-1,web,1,', /seconds: must be a number, 0 or more; found "-1"/],
    ['#N/A,web,1,', /seconds: must be a number, 0 or more; found "#N\/A"/],
    ['09:00,web,1,', /seconds: must be a number/],
    [',web,1,', /seconds: is empty/],
    ['1798761600,web,1,', /seconds: must be counted from the start/],
    ['0,web,-2,', /replicas: must be a number, 0 or more/],
    ['0,web,1.5,', /replicas: must be a whole number; found "1.5"/],
    ['0,web,0x10,', /replicas: must be a number/],
    ['0,web,1e999,', /replicas: must be a number/],
    ['0,web,20001,', /replicas: must be at most 20000/],
    ['0,web', /replicas: is empty/],
    ['0,report,1,1,800', /has more values than the header has columns: "800"/],
    ['0,"web,1,\n5,web,2,', /a quote is opened and never closed/],
  ])('refuses the row %j with its line', (row, message) => {
    expect(() => read(`${HEADER}\r\n\r\n0,web,1,\r\n${row}\r\n`)).toThrow(new RegExp(`^day.csv:4: ${message.source}`));
  });

  it('lists every bad row at once', () => {
    expect(() => read(`${HEADER}\nx,web,1\n0,web,1\n0,web,y`)).toThrow(/2 problems.*day.csv:2: .*day.csv:4: /s);
  });

  it.each([
    ['', /day.csv:1: has no header that names the columns seconds, workload, replicas/],
    ['0,web,1,', /has no header/],
    ['seconds,workload,replicas,Replicas', /day.csv:1: has two columns named replicas/],
    [
      'seconds;workload;replicas\n1.800;web;1',
      /day.csv:2: seconds: "1.800" can be read in two ways; write 1800 or 1.8000/,
    ],
  ])('refuses the file %j', (text, message) => {
    expect(() => read(text)).toThrow(message);
  });

  it('refuses too many rows, too many bytes and a folder', async () => {
    const folder = folderOf({ 'big.csv': Buffer.alloc(SIMULATION_LIMITS.traceBytes + 1) });
    expect(() => read(HEADER + '\n0,web,1,'.repeat(SIMULATION_LIMITS.traceRows + 1))).toThrow(/more than 100,000 rows/);
    await expect(readTraceFile(join(folder, 'big.csv'))).rejects.toThrow(/big.csv: the input is larger than 20Mi/);
    await expect(readTraceFile(folder)).rejects.toThrow(/is a folder/);
  });

  it('is either read or refused as bad input, whatever its rows hold', () => {
    const pieces = ['0', '7', '-', '.', 'e', ',', ',', ';', '"', '\n', '\r', ' ', '\t', '#', 'web', 'report', '\0'];
    const property = fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 20 }), (parts) => {
      try {
        for (const [atMs] of read(`${HEADER}\n${parts.join('')}`)) expect(atMs).toBeGreaterThanOrEqual(0);
      } catch (error) {
        expect(error).toBeInstanceOf(InputError);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

describe('a number', () => {
  it.each([
    ['1.800', ',', 1.8],
    ['1,800', ',', 1800],
    ['1,234,567.5', '\t', 1234567.5],
    ['1.234.567,5', ';', 1234567.5],
    ['86\u00a0400', ';', 86400],
    ['0,125', ';', 0.125],
    ['8.64E+04', ',', 86400],
    ['1,800', ';', 'Ambiguous'],
    ['1.800', '\t', 'Ambiguous'],
    ['1 2', ',', undefined],
    ['1,2,3', ';', undefined],
    ['Infinity', ',', undefined],
  ] as const)('%j, between %j, is %s', (text, delimiter, expected) => {
    expect(parseNumber(text, delimiter)).toBe(expected);
  });
});

describe('a scenario', () => {
  it.each([
    [[], undefined, 1],
    [['3600,web,1'], undefined, 1],
    [['3601,web,1', '5,web,2'], undefined, 2],
    [['7000,web,1'], 0.5, 0.5],
  ])('of the rows %j with --hours %s lasts %s hours', (rows, hours, expected) => {
    expect(scenarioOf(inventory, traceWith(...rows), hours).durationMs).toBe(expected * HOUR);
  });

  it('is refused if it ever wants too many pods, counting only the Job pods that overlap', () => {
    const overlapping = traceWith('0,report,15000,100', '99,report,15000,100');
    expect(() => scenarioOf(inventory, overlapping, 1)).toThrow(/At second 99 the workloads want 30004 pods/);
    expect(scenarioOf(inventory, traceWith('0,report,15000,100', '100,report,15000,100'), 1).warnings).toEqual([]);
  });

  it('finds the workloads of a dump that holds only pods, and says which pods it leaves out', () => {
    const pod = (name: string, kind?: string, owner?: string, hash?: string) => ({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: {
        name,
        labels: { app: 'any', 'pod-template-hash': hash },
        ownerReferences: kind && [{ kind, name: owner, controller: true }],
      },
      spec: { ...podSpec(), nodeName: 'old' },
    });
    const dump = inventoryWith([
      pod('bare'),
      pod('web-a1-x', 'ReplicaSet', 'web-a1', 'a1'),
      pod('web-b2-y', 'ReplicaSet', 'web-b2', 'b2'),
      pod('db-0', 'StatefulSet', 'db'),
      pod('batch-z', 'Job', 'batch'),
    ]);
    const { workloads, warnings } = scenarioOf(dump, traceWith('5,default/web,3'), 1);
    expect(workloads.map(({ kind, metadata, replicas }) => [kind, metadata.name, replicas])).toEqual([
      ['Pod', 'bare', 1],
      ['Deployment', 'web', 2],
      ['StatefulSet', 'db', 1],
    ]);
    expect(workloads[1]!.template).toEqual({
      metadata: { labels: { app: 'any' } },
      spec: { containers: expect.any(Array) },
    });
    expect(warnings).toEqual(['Left out 1 pod whose controller is not in the input: default/batch-z']);
  });

  it('notes a trace with no rows, and refuses an input with no workload', () => {
    expect(scenarioOf(inventory, traceWith(), 1).warnings).toEqual([expect.stringContaining('day.csv has no rows')]);
    expect(() => scenarioOf(inventoryWith([]), traceWith(), 1)).toThrow('no workload to simulate');
  });
});
