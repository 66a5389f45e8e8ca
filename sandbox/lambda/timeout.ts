import type { Clock } from '../../lib/controllers/ports/clock.ts';
import type { Cluster } from '../../lib/controllers/ports/cluster.ts';
import type { Context } from '../../lib/controllers/ports/index.ts';

/*
 * Lambda kills an instance that times out. A promise cannot be killed, so here the instance is left waiting for ever,
 * at its next sleep or call.
 */

const forever = (): Promise<never> => new Promise(() => undefined);

export function killableClock(clock: Clock, killed: AbortSignal): Clock {
  return {
    now: () => clock.now(),
    async sleep(ms, signal) {
      if (killed.aborted) await forever();
      if (signal?.aborted) return;
      if (!signal) {
        await clock.sleep(ms, killed);
        return killed.aborted ? forever() : undefined;
      }
      // Not AbortSignal.any, which on Node 20 may be collected before it fires.
      const early = new AbortController();
      const wake = (): void => early.abort('woken');
      for (const source of [killed, signal]) source.addEventListener('abort', wake);
      await clock.sleep(ms, early.signal);
      for (const source of [killed, signal]) source.removeEventListener('abort', wake);
      if (killed.aborted) await forever();
    },
  };
}

export function killableContext(context: Context, killed: AbortSignal): Context {
  return {
    ...context,
    cloud: killablePort(context.cloud, killed),
    hints: killablePort(context.hints, killed),
    cluster: killablePort(context.cluster, killed, { follow: killableFollow(context.cluster, killed) }),
  };
}

/** Every method of `port` must return a promise. */
function killablePort<Port extends object>(port: Port, killed: AbortSignal, special: Partial<Port> = {}): Port {
  return new Proxy(port, {
    get(target, name) {
      const member: unknown = Reflect.get(special, name) ?? Reflect.get(target, name);
      if (typeof member !== 'function') return member;
      return (...args: unknown[]) => unlessKilled(killed, () => member.apply(target, args));
    },
  });
}

async function unlessKilled<T>(killed: AbortSignal, call: () => Promise<T>): Promise<T> {
  if (killed.aborted) await forever();
  try {
    return await call();
  } finally {
    if (killed.aborted) await forever();
  }
}

/** A watch dies with its instance. */
function killableFollow(cluster: Cluster, killed: AbortSignal): Cluster['follow'] {
  return async (kind, query, onChange) => {
    const listing = await cluster.follow(kind, query, onChange);
    const close = (): void => {
      killed.removeEventListener('abort', close);
      listing.close();
    };
    if (killed.aborted) close();
    else killed.addEventListener('abort', close);
    return { current: () => listing.current(), close };
  };
}
