import type { Parameter } from '@aws-sdk/client-ssm';
import { z } from 'zod';
import { type Actions, action } from '../core/action.ts';
import type { AccountContext } from '../core/context.ts';
import { AwsError } from '../core/errors.ts';

const nameSchema = z
  .string()
  .max(2048)
  .regex(/^[\w./:-]+$/, 'is not a parameter name');

/** Parameter Store. Every parameter is a plain string. */
export class Parameters {
  readonly #context: AccountContext;
  readonly #byName = new Map<string, string>();

  constructor(context: AccountContext) {
    this.#context = context;
  }

  put(name: string, value: string): void {
    this.#byName.set(name, value);
  }

  actions(): Actions {
    return {
      GetParameter: action(z.strictObject({ Name: nameSchema }), ({ Name }, caller) => {
        caller.authorize([{ resource: this.#arnOf(Name) }]);
        const parameter = this.#describe(Name);
        if (!parameter) throw new AwsError('ParameterNotFound', `Parameter ${Name} not found.`);
        return { Parameter: parameter };
      }),
    };
  }

  /** AWS's public parameters belong to no account. */
  #arnOf(name: string): string {
    if (name.startsWith('arn:')) return name;
    const resource = `parameter/${name.replace(/^\//, '')}`;
    return name.startsWith('/aws/service/')
      ? `arn:aws:ssm:${this.#context.region}::${resource}`
      : this.#context.arn('ssm', resource);
  }

  #describe(nameOrArn: string): Parameter | undefined {
    const name = nameOrArn.startsWith('arn:')
      ? [...this.#byName.keys()].find((name) => this.#arnOf(name) === nameOrArn)
      : nameOrArn;
    const Value = name === undefined ? undefined : this.#byName.get(name);
    return Value === undefined ? undefined : { Name: name, ARN: this.#arnOf(nameOrArn), Type: 'String', Value };
  }
}
