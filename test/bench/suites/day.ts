import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readObjects } from '../../../lib/cli/input/read.ts';
import { MINUTE } from '../../../lib/model/values/duration.ts';
import { benchCatalog, WITHOUT_SHARED_DATA } from '../disruption/catalog.ts';
import { type Day, replayDay } from '../disruption/day.ts';
import { atMost, figure, table } from '../figures.ts';
import { generatedScenario, recordedScenarios } from '../planning/scenarios.ts';
import type { Suite } from '../suite.ts';

const FALLBACKS = {
  'services-500': generatedScenario('services', 500),
  'openb-cpu': generatedScenario('large', 1000),
};

const suite: Suite = async ({ only, progress }) => {
  const catalog = await benchCatalog();
  const scenarios = Object.entries(FALLBACKS)
    .map(([name, fallback]) => recordedScenarios().find((recorded) => recorded.name === name) ?? fallback)
    .filter(({ name }) => only.test(name));
  const scratch = mkdtempSync(join(tmpdir(), 'dovetail-bench-'));
  const days: (Day & { name: string })[] = [];
  try {
    for (const { name, file } of scenarios) {
      const inventory = await readObjects([file(scratch)]);
      days.push({ name, ...(await replayDay(inventory, catalog, (text) => progress(`${name}, ${text}`))) });
    }
  } finally {
    rmSync(scratch, { recursive: true });
  }
  const head = [
    'Workload',
    'Bill',
    'Repacked',
    'Ratio',
    'Evictions',
    'Pods scaled up',
    'Launches',
    'At rest after',
    'Ratio at rest',
  ];
  const rows = days.map((day) => [
    day.name,
    `$${figure(day.bill, 2)}`,
    `$${figure(day.repackedBill, 2)}`,
    figure(day.bill / day.repackedBill, 3),
    figure(day.evictions),
    figure(day.podsStarted),
    figure(day.launches),
    `${figure(day.stableAfterMs / MINUTE)} min`,
    figure(day.ratioWhenStable, 3),
  ]);
  return {
    markdown: table(head, rows),
    targets: days.flatMap(({ name, bill, repackedBill, stableAfterMs }) => [
      atMost(`Bill over repacking, ${name}`, 1.1, bill / repackedBill, 3),
      atMost(`Time to rest, ${name}`, 30, stableAfterMs / MINUTE, 0, ' min'),
    ]),
    incomplete: WITHOUT_SHARED_DATA,
  };
};
export default suite;
