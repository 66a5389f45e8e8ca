import { z } from 'zod';
import { type Actions, action } from './core/action.ts';
import { ACCOUNT_ID } from './core/context.ts';

/** No policy can deny this call, so none is asked. */
export const stsActions: Actions = {
  GetCallerIdentity: action(z.strictObject({}), (_input, { name }) => ({
    Account: ACCOUNT_ID,
    Arn: `arn:aws:sts::${ACCOUNT_ID}:assumed-role/${name}/sandbox`,
  })),
};
