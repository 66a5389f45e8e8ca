import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { formatBytes, GIB, parseQuantity, QuantityError, quantitySchema } from '../../lib/model/values/quantity.ts';

describe('parseQuantity', () => {
  it.each([
    ['250m', 3, 250],
    ['1.1', 3, 1100],
    [0.07, 3, 70],
    [1e-7, 3, 1],
    ['.5', 3, 500],
    ['5.', 0, 5],
    ['+2', 0, 2],
    ['007', 0, 7],
    ['1500000u', 3, 1500],
    ['1n', 3, 1],
    ['1500m', 0, 2],
    ['-1500m', 0, -2],
    ['-0', 0, 0],
    ['1k', 0, 1000],
    ['1Ki', 0, 1024],
    ['1.5Gi', 0, 1.5 * GIB],
    ['0.1Gi', 0, 107374183],
    ['129e6', 0, 129_000_000],
    ['1E3', 0, 1000],
    ['1E', 0, 1e18],
    ['12e-1', 3, 1200],
    ['1e999', 0, 2 ** 63],
    ['999999Ei', 3, 2 ** 63],
    [' 2Gi ', 0, 2 * GIB],
  ])('reads %j at scale %i as %d', (quantity, scale, expected) => {
    expect(parseQuantity(quantity, scale)).toBe(expected);
  });

  it.each(['', '.', 'Gi', '1K', '1gi', '1GB', '1 Gi', '1e', '1e3Mi', '1,5', '0x10', '1'.repeat(65), NaN, Infinity])(
    'refuses %j, as does the schema',
    (quantity) => {
      expect(() => parseQuantity(quantity)).toThrow(QuantityError);
      expect(quantitySchema.safeParse(quantity).success).toBe(false);
    },
  );

  it('reads every spelling of an amount alike', () => {
    const property = fc.property(fc.nat(1e9), (millis) => {
      const decimal = `${Math.floor(millis / 1000)}.${String(millis % 1000).padStart(3, '0')}`;
      for (const spelling of [`${millis}m`, `${millis}e-3`, `${millis}000u`, decimal, millis / 1000]) {
        expect(parseQuantity(spelling, 3)).toBe(millis);
      }
    });
    fc.assert(property, { seed: 1 });
  });

  it('reads a whole number as it reads the same with a fraction of zero', () => {
    const suffix = fc.constantFrom('', 'n', 'u', 'm', 'k', 'M', 'G', 'T', 'P', 'E', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei');
    const property = fc.property(fc.maxSafeNat().map(String), fc.nat(15), suffix, fc.nat(3), (all, n, unit, scale) => {
      const digits = all.slice(0, n + 1);
      expect(parseQuantity(`${digits}${unit}`, scale)).toBe(parseQuantity(`${digits}.0${unit}`, scale));
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});

describe('formatBytes', () => {
  it.each([
    [0, '0'],
    [1000, '1000'],
    [1.5 * GIB, '1536Mi'],
    [96 * GIB, '96Gi'],
  ])('writes %d as %s', (bytes, text) => {
    expect(formatBytes(bytes)).toBe(text);
  });

  it('loses nothing', () => {
    const bytes = fc.tuple(fc.nat(5000), fc.nat(4)).map(([amount, power]) => amount * 1024 ** power);
    fc.assert(
      fc.property(bytes, (amount) => parseQuantity(formatBytes(amount)) === amount),
      { seed: 1 },
    );
  });
});

it('the schema refuses a negative quantity', () => {
  expect(quantitySchema.safeParse('-1').success).toBe(false);
  expect(quantitySchema.safeParse('1').success).toBe(true);
});
