import type { z } from 'zod';
import type { Findings } from './diagnostics.ts';
import { complaintsOf, plainWording } from './issue-messages.ts';
import type { Manifest } from './manifests.ts';
import { isExcusedPlaceholder } from './placeholders.ts';
import { copyOf, type Path, setAt, valueAt } from './values.ts';

type Issue = z.core.$ZodIssue;

/** What becomes of a field that a strict schema does not know. */
type UnknownFields = 'refuse' | 'drop';

/** Mending one field can uncover another, since a schema skips its refinements while a type is wrong. */
const MOST_ROUNDS = 4;

/**
 * Parses a manifest as forgivingly as people write them: an empty field is an absent one, and a word is text, a number
 * or a boolean as its field needs. What is still wrong goes to `findings`, and the result is then undefined.
 */
export function conform<T>(
  manifest: Manifest,
  schema: z.ZodType<T>,
  findings: Findings,
  unknownFields: UnknownFields = 'drop',
): T | undefined {
  let value: unknown = manifest.value;
  for (let round = 0; ; round++) {
    const result = schema.safeParse(value, { error: plainWording });
    if (result.success) return result.data;
    if (round === 0) value = copyOf(value);
    const { issues } = result.error;
    if (round < MOST_ROUNDS && issues.filter((issue) => mend(value, issue, unknownFields)).length > 0) continue;

    const faults = issues.filter(({ path }) => !isExcusedPlaceholder(path, valueAt(value, path)));
    if (faults.length === 0) return parseDespiteIssues(schema, value);
    for (const issue of faults) {
      for (const { path, complaint } of complaintsOf(issue, value)) findings.problemAt(manifest, path, complaint);
    }
    return undefined;
  }
}

/** Returns whether it changed `root`. */
function mend(root: unknown, issue: Issue, unknownFields: UnknownFields): boolean {
  if (issue.code === 'unrecognized_keys') {
    if (unknownFields === 'drop') for (const key of issue.keys) setAt(root, [...issue.path, key], undefined);
    return unknownFields === 'drop';
  }
  const written = valueAt(root, issue.path);
  const meant = meaningOf(written, issue);
  if (Object.is(meant, written)) return false;
  setAt(root, issue.path, meant);
  return true;
}

/** What was meant by a value that its field refused: undefined for nothing, or the value itself if there is no telling. */
function meaningOf(written: unknown, issue: Issue): unknown {
  const { path } = issue;
  const expected = issue.code === 'invalid_type' ? issue.expected : undefined;
  if (written === null && typeof path.at(-1) === 'string') return isLabel(path) ? '' : undefined;
  // A condition's status is the word True, which other YAML tools may have rewritten.
  if (issue.code === 'invalid_value' && typeof written === 'boolean' && issue.values.includes('True')) {
    return written ? 'True' : 'False';
  }
  if (expected === 'string' && (typeof written === 'number' || typeof written === 'boolean')) return String(written);
  if (typeof written !== 'string' || expected === undefined) return written;
  if (isExcusedPlaceholder(path, written)) return undefined;
  return WORD_READERS[expected]?.(written) ?? written;
}

const WORD_READERS: Record<string, (word: string) => unknown> = { boolean: booleanOf, number: numberOf };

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

/** Every issue that is left is text in the wrong form, so the output has the schema's type all the same. */
function parseDespiteIssues<T>(schema: z.ZodType<T>, value: unknown): T {
  const payload = schema._zod.run({ value, issues: [] }, { async: false });
  return valueAt(payload, ['value']) as T;
}
