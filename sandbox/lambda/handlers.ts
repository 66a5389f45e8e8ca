import { setMaxListeners } from 'node:events';
import * as disrupt from '../../functions/disrupt.ts';
import * as provision from '../../functions/provision.ts';
import * as register from '../../functions/register.ts';
import * as sweep from '../../functions/sweep.ts';
import * as terminate from '../../functions/terminate.ts';
import * as webhook from '../../functions/webhook.ts';
import type { Runtime } from '../../lib/adapters/lambda/runtime.ts';
import { systemClock } from '../../lib/adapters/telemetry/system-clock.ts';
import type { FunctionHandler, Instantiate } from './environments.ts';
import { killableClock, killableContext } from './timeout.ts';

const MODULES: Record<string, { createHandler(runtime: Runtime): FunctionHandler }> = {
  webhook,
  provision,
  register,
  terminate,
  sweep,
  disrupt,
};

/** `aws` is required, so that a handler in the sandbox can never fall back on the user's credentials. */
export type SandboxRuntime = Omit<Runtime, 'env' | 'aws'> & Required<Pick<Runtime, 'aws'>>;

/** The handlers that ship. `runtimeOf` is asked at each cold start. */
export function shippedHandlers(runtimeOf: (...start: Parameters<Instantiate>) => SandboxRuntime): Instantiate {
  return (fn, killed, crash) => {
    const module = MODULES[fn.name];
    if (!module) throw new Error(`The sandbox has no handler for function ${fn.name}`);
    setMaxListeners(0, killed);
    const { clock = systemClock, intercept = (context) => context, ...runtime } = runtimeOf(fn, killed, crash);
    return module.createHandler({
      ...runtime,
      env: fn.env,
      clock: killableClock(clock, killed),
      intercept: (context) => intercept(killableContext(context, killed)),
    });
  };
}
