import { z } from 'zod';
import type { Labels } from '../../../lib/model/objects/meta.ts';
import { sumBy } from '../../../lib/model/values/collections.ts';
import { AwsError, invalid } from '../core/errors.ts';
import { matchesWildcard } from '../core/wildcard.ts';

const MAX_FILTER_VALUES = 200;

export const filtersSchema = z
  .array(z.strictObject({ Name: z.string(), Values: z.array(z.string().max(255)).min(1) }))
  .default([]);
type Filters = z.output<typeof filtersSchema>;

type FilterField<Item> = (item: Item) => string | undefined;

/** The items that pass every filter. `fields` names the filters that exist, beside those on tags. */
export function applyFilters<Item>(
  items: readonly Item[],
  filters: Filters,
  fields: Record<string, FilterField<Item>>,
  tagsOf: (item: Item) => Labels,
): Item[] {
  if (sumBy(filters, ({ Values }) => Values.length) > MAX_FILTER_VALUES) {
    throw new AwsError('FilterLimitExceeded', `A call takes at most ${MAX_FILTER_VALUES} filter values.`);
  }
  const tests = filters.map(({ Name, Values }) => {
    const field = Object.hasOwn(fields, Name) ? fields[Name] : tagField(Name, tagsOf);
    if (!field) throw invalid('ec2', `The filter '${Name}' is invalid`);
    return (item: Item): boolean => {
      const value = field(item);
      return value !== undefined && Values.some((pattern) => matchesWildcard(pattern, value));
    };
  });
  return items.filter((item) => tests.every((passes) => passes(item)));
}

function tagField<Item>(name: string, tagsOf: (item: Item) => Labels): FilterField<Item> | undefined {
  if (!name.startsWith('tag:')) return undefined;
  const key = name.slice('tag:'.length);
  return (item) => (Object.hasOwn(tagsOf(item), key) ? tagsOf(item)[key] : undefined);
}

/** The items with these keys, or all of them if none is named. Unlike a filter, one unknown key fails the call. */
export function selectByKey<Item>(
  items: readonly Item[],
  keys: readonly string[] | undefined,
  keyOf: (item: Item) => string,
  notFoundCode: string,
): readonly Item[] {
  if (!keys) return items;
  const missing = new Set(keys);
  const found = items.filter((item) => missing.delete(keyOf(item)));
  if (missing.size > 0) throw new AwsError(notFoundCode, `'${[...missing].join(', ')}' does not exist`);
  return found;
}

export function refusePagedIds(ids: readonly string[] | undefined, maxResults: number | undefined): void {
  if (ids && maxResults !== undefined) {
    throw new AwsError('InvalidParameterCombination', 'A list of ids cannot be used with the parameter MaxResults');
  }
}
