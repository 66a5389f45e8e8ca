import type { InitializeMiddleware, MetadataBearer, MiddlewareStack } from '@smithy/types';
import type { VirtualClock } from '../time/virtual-clock.ts';
import type { Account } from './account.ts';
import { directCallMiddleware } from './direct-calls.ts';
import { type Credentials, credentialsOf } from './iam/principals.ts';

/** Every setting by which the environment or `~/.aws` could send a client elsewhere, or make it ask IMDS. */
const PINNED_SETTINGS = {
  defaultsMode: 'legacy',
  retryMode: 'standard',
  useFipsEndpoint: false,
  useDualstackEndpoint: false,
  useQueueUrlAsEndpoint: false,
  ignoreConfiguredEndpointUrls: true,
  userAgentAppId: 'dovetail-sandbox',
} as const;

/** How any SDK client reaches an account: `connection.attach(new EC2Client(connection.config))`. */
export interface AccountConnection {
  config: typeof PINNED_SETTINGS & {
    region: string;
    endpoint: string;
    credentials: Credentials;
    cacheMiddleware: boolean;
    authSchemePreference: string[];
  };
  attach<Client extends object>(client: Client): Client;
}

type Middleware = InitializeMiddleware<object, MetadataBearer>;

/** Calls go straight to the account: nothing is serialised or signed, and the SDK's own retries do not run. */
export function directConnection(account: Pick<Account, 'region' | 'call'>, principal: string): AccountConnection {
  // Nothing listens on port 1, so a client that was not attached fails at once.
  return connection(account, principal, 'http://127.0.0.1:1', directCallMiddleware(account, principal));
}

/** Calls go to `serveAccount`'s server. A virtual clock stands still while one is under way. */
export function httpConnection(
  account: Pick<Account, 'region'>,
  principal: string,
  url: string,
  clock?: Pick<VirtualClock, 'hold'>,
): AccountConnection {
  if (new URL(url).hostname !== '127.0.0.1') throw new Error(`The stand-in account is on 127.0.0.1, not at ${url}`);
  return connection(account, principal, url, (next) => (args) => clock?.hold(next(args)) ?? next(args));
}

function connection(
  { region }: Pick<Account, 'region'>,
  principal: string,
  endpoint: string,
  middleware: Middleware,
): AccountConnection {
  return {
    config: {
      ...PINNED_SETTINGS,
      region,
      endpoint,
      credentials: credentialsOf(principal),
      // A client's middleware never changes after `attach`, and sorting it anew costs more than most calls do.
      cacheMiddleware: true,
      authSchemePreference: ['sigv4'],
    },
    attach(client) {
      // Each client types its stack by its own commands; this middleware treats them all alike.
      const { middlewareStack } = client as { middlewareStack: MiddlewareStack<object, MetadataBearer> };
      middlewareStack.add(middleware, { step: 'initialize', priority: 'high', name: 'sandbox' });
      return client;
    },
  };
}
