import type { z } from 'zod';

/** An error that the user can fix. The command line prints its message alone, with no stack trace. */
export class UserError extends Error {
  override name = 'UserError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A field's path as people write it, such as `spec.containers[0].name`. */
export function formatPath(path: readonly PropertyKey[]): string {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`));
  return steps.join('').replace(/^\./, '');
}

/** The first few problems that a schema found, on one line. */
export function describeIssues({ issues }: z.core.$ZodError): string {
  const shown = issues.slice(0, 3);
  return shown.map(({ path, message }) => (path.length ? `${formatPath(path)}: ${message}` : message)).join('; ');
}
