import type { z } from 'zod';
import { describeIssues } from '../../../lib/model/values/errors.ts';
import { AwsError, invalid, type ServiceName } from './errors.ts';
import type { RequestContext } from './policy-condition.ts';

/** One thing that IAM is asked about. `action` defaults to the call's own. */
export interface Access {
  action?: string;
  resource: string;
  requestContext?: RequestContext;
}

export interface Caller {
  /** The principal's. */
  name: string;
  service: ServiceName;
  /** Throws unless every access is allowed; the default is the call's action on `*`. A dry run ends here. */
  authorize(accesses?: readonly Access[]): void;
  /** Why the first access that is not allowed is denied. */
  denial(accesses: readonly Access[]): AwsError | undefined;
}

type Action = (input: unknown, caller: Caller) => object;
export type Actions = Record<string, Action>;

/** An API action. Schemas are strict, so that a parameter which the stand-in would not honour is refused. */
export function action<Schema extends z.ZodType>(
  schema: Schema,
  run: (input: z.output<Schema>, caller: Caller) => object,
): Action {
  return (input, caller) => {
    const { data, error, success } = schema.safeParse(input);
    if (success) return run(data, caller);
    const isUnknown = error.issues.some(({ code }) => code === 'unrecognized_keys');
    const message = describeIssues(error);
    throw isUnknown ? new AwsError('UnknownParameter', message) : invalid(caller.service, message);
  };
}
