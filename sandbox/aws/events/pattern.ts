import { z } from 'zod';

type ValuePredicate = (value: unknown) => boolean;

const scalar = z.union([z.string(), z.number(), z.boolean(), z.null()]);
const affix = z.union([z.strictObject({ prefix: z.string() }), z.strictObject({ suffix: z.string() })]);
const matcherSchema = z.union([
  scalar,
  affix,
  z.strictObject({ exists: z.boolean() }),
  z.strictObject({ 'equals-ignore-case': z.string() }),
  z.strictObject({ 'anything-but': z.union([scalar, z.array(scalar), affix]) }),
]);
type Matcher = z.output<typeof matcherSchema>;

/** An EventBridge event pattern as a predicate. Throws on a malformed pattern, or a matcher that it does not know. */
export function compilePattern(pattern: unknown, path = 'pattern'): ValuePredicate {
  if (!isRecord(pattern) || Object.keys(pattern).length === 0) {
    throw new Error(`${path} must be an object with a field, or a list of matchers`);
  }
  const tests = Object.entries(pattern).map(([field, wanted]): ValuePredicate => {
    if (field === '$or' && Array.isArray(wanted)) {
      const branches = wanted.map((branch) => compilePattern(branch, `${path}.$or`));
      return (object) => branches.some((matches) => matches(object));
    }
    const matches = Array.isArray(wanted)
      ? compileLeaf(wanted, `${path}.${field}`)
      : compilePattern(wanted, `${path}.${field}`);
    return (object) => {
      const value = isRecord(object) && Object.hasOwn(object, field) ? object[field] : undefined;
      // A list in the event matches if any of its elements does.
      return Array.isArray(value) && value.length > 0 ? value.some(matches) : matches(value);
    };
  });
  return (object) => tests.every((matches) => matches(object));
}

function compileLeaf(matchers: unknown[], path: string): ValuePredicate {
  const { data } = z.array(matcherSchema).min(1).safeParse(matchers);
  if (!data) throw new Error(`${path} is empty or has an unknown matcher: ${JSON.stringify(matchers)}`);
  return (value) => {
    // Matchers see only leaves: to them, an object is absent.
    const leaf = typeof value === 'object' && value !== null ? undefined : value;
    return data.some((matcher) => accepts(matcher, leaf));
  };
}

function accepts(matcher: Matcher, value: unknown): boolean {
  if (typeof matcher !== 'object' || matcher === null) return matcher === value;
  if ('exists' in matcher) return matcher.exists === (value !== undefined);
  if ('anything-but' in matcher) {
    return value !== undefined && ![matcher['anything-but']].flat().some((unwanted) => accepts(unwanted, value));
  }
  if (typeof value !== 'string') return false;
  if ('prefix' in matcher) return value.startsWith(matcher.prefix);
  if ('suffix' in matcher) return value.endsWith(matcher.suffix);
  return value.toLowerCase() === matcher['equals-ignore-case'].toLowerCase();
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
