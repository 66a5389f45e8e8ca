import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { renderSimulationPage } from '../../../lib/cli/render/page/simulation-page.ts';
import { renderSimulation } from '../../../lib/cli/render/simulation-table.ts';
import { terminalOf } from '../../../lib/cli/render/terminal.ts';
import { folderOf } from '../input/support.ts';
import { dovetail } from '../support.ts';
import { HEADER, simulated, workload } from './support.ts';

const EXAMPLE = ['simulate', '-f', 'docs/examples/shop.yaml', '--trace', 'docs/examples/shop.csv'];

describe('dovetail simulate', () => {
  it('prints nothing but the result on standard output', () => {
    const { status, stdout } = dovetail([...EXAMPLE, '--hours', '0.1', '--seed', '7', '-o', 'json']);
    const number = expect.any(Number);
    expect(status).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({
      hours: 0.1,
      seed: 7,
      instanceCost: number,
      totalCost: number,
      idealCost: number,
      launches: number,
      evictions: number,
      outages: number,
      pendingSeconds: { median: number, p95: number, max: number },
      workloads: expect.arrayContaining([expect.objectContaining({ name: 'shop/web', evictions: number, outages: 0 })]),
    });
  });

  it('reads a trace from standard input, and prints a table', () => {
    const { status, stdout } = dovetail([...EXAMPLE, '--trace', '-', '--hours', '0.05'], `${HEADER}\n0,shop/web,1,`);
    expect(status).toBe(0);
    expect(stdout).toMatch(/^Simulated 3 workloads over 3m\n\nBill +\$\d.*^Evictions +0$.*has no provisioner/ms);
  });

  it.each([
    [['--hours', '0'], /--hours.*above 0 and up to 744/],
    [['--hours', '745'], /--hours.*up to 744/],
    [['--seed', '1.5'], /--seed.*whole number/],
    [['--spot-interruptions', '101'], /--spot-interruptions.*from 0 to 100/],
    [['--no-capacity', '('], /--no-capacity is not an RE2 pattern/],
    [['--context', 'prod'], /no effect without --from-cluster/],
    [['--trace', 'absent.csv'], /absent.csv: cannot be read/],
    [['--trace', '-', '-f', '-'], /only one of -f and --trace/],
  ])('refuses %j', (flags, message) => {
    expect(dovetail([...EXAMPLE, ...flags])).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringMatching(message),
    });
  });

  it('refuses a bad row with its line', () => {
    const trace = join(folderOf({ 'day.csv': `${HEADER}\n0,shop/web,1,\n9,shop/wrker,2,\n` }), 'day.csv');
    expect(dovetail([...EXAMPLE, '--trace', trace])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/day.csv:3: workload: .*did you mean shop\/worker\?/),
    });
  });
});

describe('a result', async () => {
  const calm = await simulated([workload('Deployment', 'web')], [], { hours: 0.05 });
  const name = 'default/<img src=x>\u001b[2J';
  const hurt = { ...calm.workloads[0]!, name, evictions: 1234, outages: 2, outageSeconds: 61 };
  const rough = { ...calm, workloads: [hurt], warnings: ['<script>x</script>'] };

  it('is drawn on a page that loads nothing', () => {
    const page = renderSimulationPage(calm);
    expect([...page.matchAll(/<figcaption><b>(.*?)<\/b>/g)].map(([, title]) => title)).toEqual([
      'Cost an hour',
      'Nodes',
      'Pending pods',
      'Evictions and outages in each 1m',
    ]);
    expect(page).not.toMatch(/NaN|Infinity|undefined|<script|\b(src|href)=|url\(/);
  });

  it("keeps users' text as text", () => {
    expect(renderSimulationPage(rough)).toContain('&#60;img src=x&#62;');
    expect(renderSimulationPage(rough)).not.toMatch(/<img|<script/);
    expect(renderSimulation(rough, terminalOf({}, {}))).toMatch(/^default\/<img src=x>\\u001b\[2J +2 +1m1s +1,234 /m);
  });

  it('fits a narrow terminal', () => {
    const lines = renderSimulation(rough, terminalOf({}, { COLUMNS: '40' })).split('\n');
    expect(lines.filter((line) => line.length > 40)).toEqual([]);
  });
});
