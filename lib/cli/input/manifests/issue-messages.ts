import { z } from 'zod';
import { isPlaceholder } from './placeholders.ts';
import { suggestion } from './spelling.ts';
import { type Path, quote, valueAt } from './values.ts';

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a mapping',
  record: 'a mapping',
};

/** Words an issue for which the schema has no message of its own. For unknown fields: the known ones. */
export function plainMessage(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type':
      return `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
    case 'invalid_value':
      return `must be ${issue.values.length > 1 ? 'one of ' : ''}${issue.values.join(', ')}`;
    case 'invalid_union':
      return 'must be a number or text';
    case 'invalid_key':
      return issue.issues[0]?.message;
    case 'invalid_format':
      return issue.format === 'datetime' ? 'must be a time, such as 2026-01-31T12:00:00Z' : undefined;
    case 'too_small':
      return boundOf(issue.origin, issue.inclusive ? 'at least' : 'more than', issue.minimum);
    case 'too_big':
      return boundOf(issue.origin, issue.inclusive ? 'at most' : 'less than', issue.maximum);
    case 'unrecognized_keys':
      return issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape).join(', ') : '';
    default:
      return undefined;
  }
}

function boundOf(origin: string, relation: string, bound: number | bigint): string {
  if (origin !== 'array' && origin !== 'string') return `must be ${relation} ${bound}`;
  if (relation === 'at least' && bound === 1) return 'must not be empty';
  return `must have ${relation} ${bound} ${origin === 'array' ? 'items' : 'characters'}`;
}

/** What to tell the author of `root` about an issue that was worded by `plainMessage`. */
export function messagesOf(issue: z.core.$ZodIssue, root: unknown): { path: Path; message: string }[] {
  const { path, message } = issue;
  if (issue.code === 'unrecognized_keys') {
    const help = (key: string): string => suggestion(key, message.split(', ')) || `; the fields here are ${message}`;
    return issue.keys.map((key) => ({ path: [...path, key], message: `unknown field${help(key)}` }));
  }
  const value = issue.code === 'invalid_key' ? path.at(-1) : valueAt(root, path);
  if (value === undefined) return [{ path, message: issue.code === 'custom' ? message : 'is required' }];
  if (isPlaceholder(value)) {
    return [
      {
        path,
        message: `${quote(value)} is a placeholder, and planning needs the value; fill it in, as with envsubst`,
      },
    ];
  }
  const near =
    issue.code === 'invalid_value' && typeof value === 'string' ? suggestion(value, issue.values.map(String)) : '';
  const isRuleOnWhole = issue.code === 'custom' && typeof value === 'object';
  return [{ path, message: isRuleOnWhole ? message : `${message}; found ${quote(value)}${near}` }];
}
