import type { EC2ClientConfig } from '@aws-sdk/client-ec2';

/** How to reach AWS. Whatever is left out, the SDK finds through its default provider chain. */
export interface AwsConnection {
  config?: Pick<EC2ClientConfig, 'credentials' | 'profile'> & { region?: string; endpoint?: string };
  /** Called with each new client, so that the sandbox can add its middleware. */
  attach?(client: object): unknown;
}

type ClientConfig = AwsConnection['config'] & {
  maxAttempts: number;
  requestHandler: { connectionTimeout: number; requestTimeout: number; throwOnRequestTimeout: boolean };
};

interface ClientOptions {
  timeoutMs?: number;
  region?: string;
  useQueueUrlAsEndpoint?: boolean;
}

const CONNECTION_TIMEOUT_MS = 3000;

/** An SDK client with time-outs and no retries. Callers retry, because only they know when that is safe. */
export function connect<Client extends object>(
  Client: new (config: ClientConfig) => Client,
  connection: AwsConnection = {},
  { timeoutMs = 15_000, region = connection.config?.region, ...settings }: ClientOptions = {},
): Client {
  const client = new Client({
    requestHandler: {
      connectionTimeout: Math.min(CONNECTION_TIMEOUT_MS, timeoutMs),
      requestTimeout: timeoutMs,
      throwOnRequestTimeout: true,
    },
    ...connection.config,
    ...(region && { region }),
    ...settings,
    maxAttempts: 1,
  });
  connection.attach?.(client);
  return client;
}
