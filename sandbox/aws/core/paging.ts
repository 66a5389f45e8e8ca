import { z } from 'zod';
import type { AccountContext } from './context.ts';
import { AwsError } from './errors.ts';

interface PageRequest {
  MaxResults?: number;
  NextToken?: string;
}

export function pageFields(
  min: number,
  max: number,
): { MaxResults: z.ZodOptional<z.ZodInt>; NextToken: z.ZodOptional<z.ZodString> } {
  return { MaxResults: z.int().min(min).max(max).optional(), NextToken: z.string().optional() };
}

/**
 * One page of `items`, in an order that differs from one listing to the next.
 * A list that can change between pages gives `serialOf`, a lasting number for each item, so that none is skipped.
 */
export function paginate<Item>(
  context: AccountContext,
  items: readonly Item[],
  { MaxResults = Number.POSITIVE_INFINITY, NextToken }: PageRequest,
  serialOf: (item: Item, index: number) => number = (_, index) => index,
): { page: Item[]; NextToken?: string } {
  const { salt, after } = NextToken
    ? readToken(NextToken)
    : { salt: Math.floor(context.random() * 2 ** 31), after: -1 };
  const rest = items
    // Multiplying by an odd number permutes the 32-bit integers, so ranks never tie.
    .map((item, index) => ({ item, rank: Math.imul(serialOf(item, index) ^ salt, 0x9e3779b1) >>> 0 }))
    .filter(({ rank }) => rank > after)
    .sort((a, b) => a.rank - b.rank);
  const taken = rest.slice(0, Math.min(MaxResults, context.conditions.maxPageSize));
  const page = taken.map(({ item }) => item);
  return taken.length < rest.length ? { page, NextToken: btoa(`${salt}:${taken.at(-1)?.rank}`) } : { page };
}

function readToken(token: string): { salt: number; after: number } {
  const match = /^(\d+):(\d+)$/.exec(Buffer.from(token, 'base64').toString());
  if (!match) throw new AwsError('InvalidNextToken', 'The pagination token is not valid.');
  return { salt: Number(match[1]), after: Number(match[2]) };
}
