import type { z } from 'zod';
import type { Diagnostics, Located } from './diagnostics.ts';
import { messagesOf, plainMessage } from './issue-messages.ts';
import { isAllowedPlaceholder } from './placeholders.ts';
import { copyOf, type Path, setAt, valueAt } from './values.ts';

type Issue = z.core.$ZodIssue;

/** What becomes of a field that a strict schema does not know. */
type UnknownFields = 'refuse' | 'drop';

/** Coercing one field can uncover an issue in another, since a schema skips its refinements while a type is wrong. */
const MAX_ROUNDS = 4;

/**
 * Parses a manifest as forgivingly as people write them: an empty field is an absent one, and a word is text, a number
 * or a boolean as its field needs. What is still wrong goes to `diagnostics`, and the result is then undefined.
 */
export function parseManifest<T>(
  manifest: Located & { value: unknown },
  schema: z.ZodType<T>,
  diagnostics: Diagnostics,
  unknownFields: UnknownFields = 'drop',
): T | undefined {
  let value: unknown = manifest.value;
  for (let round = 0; ; round++) {
    const result = schema.safeParse(value, { error: plainMessage });
    if (result.success) return result.data;
    if (round === 0) value = copyOf(value);
    const { issues } = result.error;
    if (round < MAX_ROUNDS && issues.filter((issue) => coerceField(value, issue, unknownFields)).length > 0) continue;

    const errors = issues.filter(({ path }) => !isAllowedPlaceholder(path, valueAt(value, path)));
    if (errors.length === 0) return parseIgnoringIssues(schema, value);
    for (const issue of errors) {
      for (const { path, message } of messagesOf(issue, value)) diagnostics.problemAt(manifest, path, message);
    }
    return undefined;
  }
}

/** Returns whether it changed `root`. */
function coerceField(root: unknown, issue: Issue, unknownFields: UnknownFields): boolean {
  if (issue.code === 'unrecognized_keys') {
    if (unknownFields === 'drop') for (const key of issue.keys) setAt(root, [...issue.path, key], undefined);
    return unknownFields === 'drop';
  }
  const written = valueAt(root, issue.path);
  const coerced = coercedValue(written, issue);
  if (Object.is(coerced, written)) return false;
  setAt(root, issue.path, coerced);
  return true;
}

/** What was meant by a value that its field refused: undefined for nothing, or the value itself if there is no telling. */
function coercedValue(written: unknown, issue: Issue): unknown {
  const { path } = issue;
  const expected = issue.code === 'invalid_type' ? issue.expected : undefined;
  if (written === null && typeof path.at(-1) === 'string') return isLabel(path) ? '' : undefined;
  // A condition's status is the word True, which other YAML tools may have rewritten.
  if (issue.code === 'invalid_value' && typeof written === 'boolean' && issue.values.includes('True')) {
    return written ? 'True' : 'False';
  }
  if (expected === 'string' && (typeof written === 'number' || typeof written === 'boolean')) return String(written);
  if (typeof written !== 'string' || expected === undefined) return written;
  if (isAllowedPlaceholder(path, written)) return undefined;
  return STRING_PARSERS[expected]?.(written) ?? written;
}

const STRING_PARSERS: Record<string, (word: string) => unknown> = { boolean: booleanOf, number: numberOf };

function isLabel(path: Path): boolean {
  return ['labels', 'matchLabels', 'nodeSelector', 'annotations', 'tags'].includes(String(path.at(-2)));
}

/** kubectl reads YAML 1.1, which has these spellings. */
function booleanOf(word: string): boolean | undefined {
  if (/^(true|yes|on|y)$/i.test(word)) return true;
  return /^(false|no|off|n)$/i.test(word) ? false : undefined;
}

/** A leading zero is refused: kubectl would read 010 as eight. */
function numberOf(word: string): number | undefined {
  return /^[+-]?(0|[1-9]\d*)(\.\d*)?(e[+-]?\d+)?$/i.test(word) ? Number(word) : undefined;
}

/**
 * The schema's output, with its defaults, for a value whose only issues are allowed placeholders. Those are strings in
 * string fields, so the output still has the schema's type. A refinement with `when` sees it even if parsing fails.
 */
function parseIgnoringIssues<T>(schema: z.ZodType<T>, value: unknown): T | undefined {
  let output: T | undefined;
  const capture = (parsed: T): void => {
    output = parsed;
  };
  schema.refine(capture, { when: () => true }).safeParse(value);
  return output;
}
