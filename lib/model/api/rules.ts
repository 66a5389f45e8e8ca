import type { z } from 'zod';

/** One rule, said twice: as a function for offline input, and as CEL for the API server. */
export interface ValidationRule<T> {
  message: string;
  holds(value: T): boolean;
  cel: string;
  /** The field to blame, if not the whole value. */
  field?: string;
}

/** `keywords` go into the CRD as they are. The API server bounds the cost of CEL by limits such as `maxProperties`. */
export function withRules<Schema extends z.ZodType>(
  schema: Schema,
  rules: readonly ValidationRule<z.output<Schema>>[],
  keywords: Record<string, unknown> = {},
): Schema {
  return rules
    .reduce(
      (refined, { holds, message, field }) => refined.refine(holds, { message, path: field ? [field] : [] }),
      schema,
    )
    .meta({ ...keywords, 'x-kubernetes-validations': rules.map(({ cel, message }) => ({ rule: cel, message })) });
}
