import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Browser, type BrowserContextOptions, chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { renderPlanPage } from '../../lib/cli/render/page/plan-page.ts';
import type { Plan } from '../../lib/model/plan.ts';
import { folderOf } from '../cli/input/support.ts';
import { largePlan, planNamed, plannedNode, planOf, podsOf } from '../cli/render/plans.ts';

const executablePath = (process.env.PATH ?? '')
  .split(delimiter)
  .flatMap((folder) => [join(folder, 'chromium'), join(folder, 'chromium-browser')])
  .find(existsSync);

let browser: Browser;

async function open(plan: Plan, options: BrowserContextOptions = {}) {
  const url = pathToFileURL(join(folderOf({ 'plan.html': renderPlanPage(plan, podsOf(plan)) }), 'plan.html')).href;
  const page = await browser.newPage({ offline: true, ...options });
  const requests: string[] = [];
  const errors: string[] = [];
  page.on('request', (request) => requests.push(request.url()));
  page.on('pageerror', ({ message }) => errors.push(message));
  page.on('console', (message) => errors.push(message.text()));
  onTestFinished(async () => {
    await page.close();
    expect({ requests, errors }).toEqual({ requests: [url], errors: [] });
  });
  await page.goto(url);
  return page;
}

describe.skipIf(!executablePath && !process.env.CI)('the plan page (needs chromium on PATH)', () => {
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  });
  afterAll(() => browser?.close());

  it('draws DaemonSets and pods to scale', async () => {
    const page = await open(planOf({ nodes: [plannedNode(['default/web-0', 'default/web-1', 'default/db-0'])] }));
    const percents = await page
      .locator('.bar')
      .evaluateAll((bars) =>
        bars.map((bar) =>
          [...bar.children].map((part) => [
            part.title,
            Math.round((200 * part.offsetWidth) / bar.offsetWidth / 5) * 2.5,
          ]),
        ),
      );
    expect(percents).toEqual([
      [
        ['DaemonSets: 0.2', 5],
        ['default/web ×2: 2', 50],
        ['default/db: 1', 25],
      ],
      [
        ['default/web ×2: 4Gi', 25],
        ['default/db: 2Gi', 12.5],
      ],
    ]);
  });

  it('finds a pod among 1,000 nodes, on a phone too', async () => {
    const page = await open(largePlan(), { viewport: { width: 375, height: 700 } });
    expect(await page.locator('.node').count()).toBe(1000);
    expect(await page.locator('.totals').innerText()).toMatch(/\$200.00[\s\S]*1,000[\s\S]*3,000[\s\S]*500/);
    expect(await page.locator('.refusal').allInnerTexts()).toEqual([
      expect.stringMatching(/497 more\s+TooLarge default: it asks/),
    ]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(375);

    await page.getByLabel('Filter nodes').fill('WEB-1999');
    expect(await page.locator('output').innerText()).toBe('1 of 1000');
    await page.locator('.node:not([hidden]) summary').click();
    expect(await page.locator('.node:not([hidden])').innerText()).toContain('default/web-1999');
  });

  it.each(['light', 'dark'] as const)('follows a %s colour scheme', async (colorScheme) => {
    const page = await open(planNamed('a'), { colorScheme });
    const [ink, paper] = await page.evaluate(() => {
      const { color, backgroundColor } = getComputedStyle(document.body);
      return [color, backgroundColor].map((rgb) => Number(/\d+/.exec(rgb)?.[0]));
    });
    expect((paper! - ink!) * (colorScheme === 'light' ? 1 : -1)).toBeGreaterThan(180);
  });

  it('shows names as text', async () => {
    const name = `"'></script><em onclick="x">&amp;`;
    const page = await open(planNamed(name));
    expect(await page.locator('em, [onclick]').count()).toBe(0);
    expect(await page.locator('.node header b').textContent()).toBe(name);
    expect(await page.locator('.bar i:not(.daemons)').first().getAttribute('title')).toBe(`default/${name}: 1`);
  });
});
