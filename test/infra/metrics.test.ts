import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { METRICS } from '../../lib/controllers/ports/telemetry.ts';
import { HOUR, MINUTE } from '../../lib/model/values/duration.ts';
import { PRIORITY_CONFIG_MAP } from '../../lib/model/values/names.ts';
import { loadStack } from '../../sandbox/lambda/stack.ts';
import { scaledDown, withProvisioner } from '../controllers/disruption/support.ts';
import { rowsOf, sectionOf } from '../support/markdown.ts';

const { deployment } = loadStack({ id: '111122223333', region: 'us-east-1' });
const resources = (type: string) => [...deployment.resources(`AWS::${type}`, z.any()).values()];
const distinct = (names: string[]) => [...new Set(names)].sort();

/** CloudWatch finds a metric only by its exact dimensions, so they are part of what must match. */
const series = (name: string, hasReason: boolean) => `${name} by Cluster${hasReason ? ',Reason' : ''}`;

function onDashboard(): string[] {
  const { widgets } = JSON.parse(resources('CloudWatch::Dashboard')[0].DashboardBody);
  const lines: unknown[][] = widgets.flatMap(
    ({ properties }: { properties: { metrics?: [] } }) => properties.metrics ?? [],
  );
  return lines.flatMap(([first, name, ...rest]) => {
    const dimensions = rest.filter((word, index) => typeof word === 'string' && index % 2 === 0);
    if (first === 'Dovetail') return `${name} by ${dimensions}`;
    const search = /SEARCH\('\{Dovetail,(.+)\}.*MetricName=\\"(\w+)/.exec(JSON.stringify(first));
    return search ? `${search[2]} by ${search[1]}` : [];
  });
}

function inAlarms(): string[] {
  return resources('CloudWatch::Alarm')
    .filter(({ Namespace }) => Namespace === 'Dovetail')
    .map(({ MetricName, Dimensions }) => `${MetricName} by ${Dimensions.map(({ Name }: { Name: string }) => Name)}`);
}

/** A node is bought and swapped for a cheaper one; the next swap finds no capacity; a PDB holds a drain for an hour. */
async function eventfulDay() {
  const world = await scaledDown();
  const { act, cluster, recording, until } = world;
  await until('the node is swapped', () => world.types().join() === 'c6a.large');
  await world.untilAtRest();
  await act(cluster.create('ConfigMap', { metadata: PRIORITY_CONFIG_MAP, data: { priorities: '1: [.*]' } }));
  world.account.conditions.noCapacity = '.';
  await world.editTemplate();
  await until('the move is called off', () => world.causes().length > 0, HOUR);
  await world.protect('web', { minAvailable: 1 });
  await world.clock.run(MINUTE);
  for (const claim of world.claims()) await act(cluster.delete('NodeClaim', claim.metadata));
  world.deploy('huge', 1, { requests: { cpu: '900' } });
  await world.clock.run(HOUR + 3 * MINUTE);
  return recording;
}

async function nodesThatNeverJoin() {
  const { deploy, until, clock, recording } = await withProvisioner({}, { behaviour: () => ({ bootMs: 9 * HOUR }) });
  deploy('web', 3, { requests: { cpu: '15' } });
  await until('buying stops', () => recording.logged('Stopped buying after repeated failures').length > 0, HOUR);
  await clock.run(MINUTE);
  return recording;
}

describe('monitoring', () => {
  it('shows every series that the functions write, and watches none that they do not', async () => {
    const recordings = [await eventfulDay(), await nodesThatNeverJoin()];
    const measurements = recordings.flatMap((recording) => recording.measurements);
    const written = distinct(measurements.map(({ name, reason }) => series(name, reason !== undefined)));
    expect(distinct(onDashboard())).toEqual(written);
    expect(written).toEqual(expect.arrayContaining(inAlarms()));
    expect(distinct(measurements.map(({ name }) => name))).toEqual(Object.keys(METRICS).sort());

    const purchases = resources('Logs::QueryDefinition').find(({ Name }) => Name.endsWith('What was bought'));
    const [, message, fields] = /message = "(.+)"\n.* by (.+)/.exec(purchases.QueryString)!;
    expect(Object.keys(recordings[0]!.logged(message!)[0]!.fields)).toEqual(
      expect.arrayContaining(fields!.split(', ')),
    );
  });

  it('is documented series by series', () => {
    const rows = rowsOf(sectionOf(readFileSync('docs/monitoring.md', 'utf8'), 'Metrics'));
    expect(distinct(rows.map(([name, written]) => series(name!, written === 'by Reason')))).toEqual(
      distinct(onDashboard()),
    );
  });
});
