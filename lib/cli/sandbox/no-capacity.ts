import { RE2JS } from 're2js';
import { messageOf, UserError } from '../../model/values/errors.ts';

/** Refuses a bad `--no-capacity` before any long work begins. */
export function checkPattern(pattern: string): void {
  try {
    RE2JS.compile(pattern);
  } catch (cause) {
    throw new UserError(`--no-capacity is not an RE2 pattern: ${messageOf(cause)}`, { cause });
  }
}
