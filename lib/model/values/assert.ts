/** A broken invariant: a fault in Dovetail itself, and never in what a user wrote. */
export class InvariantError extends Error {
  override name = 'InvariantError';
}

/** `value`, which must be there. `description` names it and its object, such as "the instance of nodeclaim/web-1". */
export function required<T>(value: T | undefined, description: string): T {
  if (value === undefined) throw new InvariantError(`Expected ${description} to be there`);
  return value;
}
