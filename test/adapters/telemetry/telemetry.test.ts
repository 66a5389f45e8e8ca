import type { Context } from 'aws-lambda';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { EmbeddedMetrics } from '../../../lib/adapters/telemetry/embedded-metrics.ts';
import { JsonLog } from '../../../lib/adapters/telemetry/json-log.ts';

let output = '';
const lines = () =>
  output
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

beforeEach(() => {
  output = '';
  for (const stream of [process.stdout, process.stderr]) {
    vi.spyOn(stream, 'write').mockImplementation((text) => {
      output += text;
      return true;
    });
  }
});
afterEach(() => vi.restoreAllMocks());

describe('JsonLog', () => {
  it('writes one JSON line for each message at its level or above', () => {
    const log = new JsonLog('INFO');
    log.debug('Hidden');
    log.info('Launched instance', { id: 'i-1', note: 'two\nlines' });
    log.error('Invocation failed', { error: new Error('outer', { cause: new Error('inner') }) });
    expect(lines()).toMatchObject([
      { level: 'INFO', message: 'Launched instance', id: 'i-1', note: 'two\nlines' },
      { level: 'ERROR', error: { message: 'outer', cause: { message: 'inner' } } },
    ]);
  });

  it("keeps a field that has one of the logger's own names", () => {
    new JsonLog('INFO').warn('Fixed', { message: 'varies', level: 3, service: 'ec2' });
    expect(lines()).toMatchObject([
      {
        message: 'Fixed',
        level: 'WARN',
        service: 'dovetail',
        field_message: 'varies',
        field_level: 3,
        field_service: 'ec2',
      },
    ]);
  });

  it('carries nothing over from the last invocation', () => {
    const log = new JsonLog('INFO');
    log.beginInvocation({ awsRequestId: 'first' } as Context);
    log.info('One', { claim: 'a' });
    log.beginInvocation({ awsRequestId: 'second' } as Context);
    log.info('Two');
    expect(lines().map((line) => [line.function_request_id, line.claim])).toEqual([
      ['first', 'a'],
      ['second', undefined],
    ]);
  });
});

describe('EmbeddedMetrics', () => {
  it('writes a line for each reason, once', () => {
    const metrics = new EmbeddedMetrics('demo');
    metrics.record('CostPerHour', 1.5);
    metrics.record('Nodes', Number.NaN);
    metrics.record('Launches', 1, 'PendingPods');
    metrics.flush();
    metrics.flush();
    const declares = (Dimensions: string[], Name: string, Unit: string) => ({
      Timestamp: expect.any(Number),
      CloudWatchMetrics: [{ Namespace: 'Dovetail', Dimensions: [Dimensions], Metrics: [{ Name, Unit }] }],
    });
    expect(lines()).toEqual([
      { _aws: declares(['Cluster'], 'CostPerHour', 'None'), Cluster: 'demo', CostPerHour: 1.5 },
      {
        _aws: declares(['Cluster', 'Reason'], 'Launches', 'Count'),
        Cluster: 'demo',
        Reason: 'PendingPods',
        Launches: 1,
      },
    ]);
  });

  it('splits values past the 100 that a line may hold, and keeps their reason', () => {
    const metrics = new EmbeddedMetrics('demo');
    for (let i = 0; i < 250; i++) metrics.record('Launches', 1, 'PendingPods');
    metrics.flush();
    expect(lines().map((line) => `${line.Reason} ${line.Launches.length}`)).toEqual([
      'PendingPods 100',
      'PendingPods 100',
      'PendingPods 50',
    ]);
  });
});
