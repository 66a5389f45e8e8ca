import { z } from 'zod';

/** A Kubernetes quantity as written: `250m`, `1.5Gi`, `1e3` or a bare number. */
export type Quantity = string | number;

const SYNTAX = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:([KMGTPE]i)|[eE]([+-]?\d{1,3})|([numkMGTPE]))?$/;
const MAX_LENGTH = 64;
const DECIMAL_EXPONENTS: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const BINARY_SUFFIXES = ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];

export const MIB = 2 ** 20;
export const GIB = 2 ** 30;

export class QuantityError extends Error {
  override name = 'QuantityError';
}

function partsOf(quantity: Quantity): RegExpExecArray | null {
  const text = String(quantity).trim();
  return text.length <= MAX_LENGTH ? SYNTAX.exec(text) : null;
}

/**
 * A quantity in units of 10^-`scale`, rounded away from zero as kube-scheduler rounds it.
 * The arithmetic is exact: in floating point, 1.1 * 1000 would round up to 1101.
 */
export function parseQuantity(quantity: Quantity, scale = 0): number {
  const parts = partsOf(quantity);
  if (!parts) throw new QuantityError(`${JSON.stringify(quantity)} is not a quantity`);
  const [, sign, whole, fraction = '', binarySuffix, exponent, decimalSuffix] = parts;
  const kibis = binarySuffix ? BINARY_SUFFIXES.indexOf(binarySuffix) + 1 : 0;
  const power = scale - fraction.length + Number(decimalSuffix ? DECIMAL_EXPONENTS[decimalSuffix] : (exponent ?? 0));
  const magnitude = scaled(whole + fraction, kibis, power);
  return sign === '-' && magnitude > 0 ? -magnitude : magnitude;
}

/** digits × 1024^kibis × 10^power, rounded up. Most quantities are small whole numbers, and need no BigInt. */
function scaled(digits: string, kibis: number, power: number): number {
  const quick = Number(digits) * 1024 ** kibis * 10 ** power;
  if (power >= 0 && Number.isSafeInteger(quick)) return quick;
  const exact = BigInt(digits) * 1024n ** BigInt(kibis);
  const factor = 10n ** BigInt(Math.abs(power));
  return Math.min(Number(power >= 0 ? exact * factor : (exact + factor - 1n) / factor), 2 ** 63);
}

/** The shortest exact spelling of a byte count, such as `96Gi`. */
export function formatBytes(bytes: number): string {
  const index = BINARY_SUFFIXES.findLastIndex((_, i) => bytes !== 0 && bytes % 1024 ** (i + 1) === 0);
  return index < 0 ? String(bytes) : `${bytes / 1024 ** (index + 1)}${BINARY_SUFFIXES[index]}`;
}

function isUnsignedQuantity(quantity: Quantity): boolean {
  const parts = partsOf(quantity);
  return parts !== null && parts[1] !== '-';
}

export const quantitySchema = z
  .union([z.string(), z.number()])
  .refine(isUnsignedQuantity, 'must be a quantity that is not negative, such as 250m, 2 or 1.5Gi')
  .meta({
    'x-kubernetes-int-or-string': true,
    pattern: '^\\+?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,3})?$',
  });
