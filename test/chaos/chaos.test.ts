import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { runSeed } from './run-seed.ts';
import { runBatch, seeds } from './running/batch.ts';
import { failureOf } from './running/report.ts';
import { SABOTAGES } from './running/sabotage.ts';

/* The seeds themselves are run by `npm run chaos`. These tests are of the means. */

test('a seed tells the same story alone as after others', async () => {
  const [, , afterOthers] = await runBatch([...seeds(1, 2), { seed: 3, detail: 'calls' }], { workers: 1 });
  const alone = await runSeed(3, 'calls');
  expect(alone.timeline!.length).toBeGreaterThan(100);
  expect(afterOthers).toEqual(alone);
});

test('telling the story changes nothing', async () => {
  expect({ ...(await runSeed(4, 'timeline')), timeline: undefined }).toEqual(await runSeed(4));
});

describe('a sabotage', () => {
  test.each(Object.entries(SABOTAGES))('of %s is aimed at code that exists', (_, { file, find }) => {
    expect(readFileSync(file, 'utf8')).toContain(find);
  });

  test('that misses is an error, and no pass', async () => {
    const sabotage = { ...SABOTAGES.token!, find: 'no such code' };
    await expect(runBatch(seeds(1, 1), { sabotage })).rejects.toThrow('no longer holds "no such code"');
  });

  test('gives a failure that names its replay, and the replay fails in the same way', async () => {
    const options = { sabotage: SABOTAGES.token, workers: 1 };
    const outcomes = await runBatch(seeds(1, 200), { ...options, onOutcome: ({ violation }) => Boolean(violation) });
    const failure = outcomes.at(-1)!;
    expect(failure.violation?.invariant).toBe('one instance for each claim');
    expect(failureOf(failure, 'token')).toContain(`npm run chaos -- --seed ${failure.seed} --without token`);

    const [replay] = await runBatch([{ seed: failure.seed, detail: 'timeline' }], options);
    expect(replay!.violation).toEqual(failure.violation);
    expect(replay!.timeline!.join('\n')).toContain(failure.violation!.detail);
  });
});
