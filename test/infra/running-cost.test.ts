import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { sumBy } from '../../lib/model/values/collections.ts';
import { HOUR, MINUTE } from '../../lib/model/values/duration.ts';
import { loadStack } from '../../sandbox/lambda/stack.ts';
import { rowsOf, sectionOf } from '../support/markdown.ts';
import { scenario } from '../support/scenario.ts';

const HOURS = 730;
const USD = {
  dashboard: 3,
  metric: 0.3,
  alarmMetric: 0.1,
  secret: 0.4,
  logGb: 0.5,
  gbSecond: 0.0000133334,
  invocation: 0.2e-6,
  sqsRequest: 0.4e-6,
  event: 1e-6,
};

const { deployment, functions } = loadStack({ id: '111122223333', region: 'us-east-1' });
const resources = (type: string) => [...deployment.resources(`AWS::${type}`, z.any()).values()];
const figure = (value: number) => value.toLocaleString('en-US');

type Row = [item: string, working: string, usd: number];

function running(name: string, runs: number, seconds: number): Row {
  const { memoryMiB } = functions.find((fn) => fn.name === name)!;
  const each = seconds * (memoryMiB / 1024) * USD.gbSecond + USD.invocation;
  return [name, `${figure(runs)} runs × ${seconds} s × ${memoryMiB} MB`, runs * each];
}

/** The invocations and metrics of an installation with nothing to do. */
async function idleRows(): Promise<Row[]> {
  const invoked: string[] = [];
  const { addProvisioner, clock, recording } = await scenario({
    intercept(context, name) {
      invoked.push(name);
      return context;
    },
  });
  await addProvisioner();
  await clock.run(5.5 * MINUTE);
  invoked.length = 0;
  recording.measurements.length = 0;
  await clock.run(HOUR / 3);
  const runsOf = (name: string) => invoked.filter((each) => each === name).length * 3 * HOURS;

  const series = new Set(recording.measurements.map(({ name, reason }) => `${name} ${reason}`)).size;
  const watched = sumBy(resources('CloudWatch::Alarm'), ({ Metrics }) => (Metrics ? Metrics.length - 1 : 1));
  const queues = sumBy(functions, (fn) => fn.queues.length);
  const [dashboards, secrets] = [resources('CloudWatch::Dashboard').length, resources('SecretsManager::Secret').length];
  return [
    ['Dashboard', `${dashboards}`, dashboards * USD.dashboard],
    ['Metrics', `${series} series`, series * USD.metric],
    ['Alarms', `${watched} metrics watched`, watched * USD.alarmMetric],
    ['Polling', `${queues} queues × 5 pollers × 3 requests a minute`, queues * 5 * 3 * 60 * HOURS * USD.sqsRequest],
    ...[...new Set(invoked)].sort().map((name) => running(name, runsOf(name), 2)),
    ['Secret', `${secrets}`, secrets * USD.secret],
    ['Logs', '0.1 GB', 0.1 * USD.logGb],
  ];
}

const BUSY_ROWS: Row[] = [
  ['Metrics', '25 more series, if each is written every hour', 25 * USD.metric],
  running('webhook', 150_000, 0.1),
  running('provision', 20_000, 5),
  running('register', 80_000, 0.5),
  running('terminate', 80_000, 0.5),
  running('disrupt', 43_800, 10),
  running('sweep', 43_800, 5),
  ['Messages', '150,000 events, 1,000,000 requests to SQS', 150_000 * USD.event + 1e6 * USD.sqsRequest],
  ['Logs', '1 GB more', USD.logGb],
];

const totalOf = (rows: Row[]) => sumBy(rows, ([, , usd]) => usd);
const printed = (rows: Row[]) =>
  [...rows, ['Total', '', totalOf(rows)] as Row].map(([item, working, usd]) => [item, working, usd.toFixed(2)]);

describe('running Dovetail for a month', () => {
  it('costs what the manual says, and under $10 when idle', async () => {
    const page = readFileSync('docs/monitoring.md', 'utf8');
    const idle = await idleRows();
    const standing = idle.filter(([item]) => !functions.some(({ name }) => name === item));
    const busy: Row[] = [['As when idle', 'all but the functions', totalOf(standing)], ...BUSY_ROWS];
    expect([rowsOf(sectionOf(page, 'Idle')), rowsOf(sectionOf(page, 'Busy'))]).toEqual([printed(idle), printed(busy)]);
    expect(totalOf(idle)).toBeLessThan(10);
  });
});
