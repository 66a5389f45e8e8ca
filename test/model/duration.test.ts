import fc from 'fast-check';
import { expect, it } from 'vitest';
import { durationMs, durationOrNeverSchema, durationSchema, formatDuration } from '../../lib/model/values/duration.ts';

it.each([
  ['0s', 0],
  ['250ms', 250],
  ['1m5ms', 60_005],
  ['1.5h', 5_400_000],
  ['1h30m15s', 5_415_000],
  ['Never', Infinity],
])('reads %s', (text, ms) => {
  expect(durationMs(durationOrNeverSchema.parse(text))).toBe(ms);
});

it.each(['', '5', '1d', '-1s', '1h 30m', 'h', '1.s', 'Never', '1s'.repeat(17)])('refuses %j as a duration', (text) => {
  expect(durationSchema.safeParse(text).success).toBe(false);
});

it.each([
  [-5000, '0s'],
  [499, '0s'],
  [59_600, '1m'],
  [160_000, '2m40s'],
  [3_601_000, '1h1s'],
])('writes %d ms as %s', (ms, text) => {
  expect(formatDuration(ms)).toBe(text);
});

it('reads back what it writes, to the second', () => {
  fc.assert(
    fc.property(fc.nat(), (ms) => Math.abs(durationMs(durationSchema.parse(formatDuration(ms))) - ms) <= 500),
    { seed: 1 },
  );
});
