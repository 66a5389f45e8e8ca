import type { Agent } from 'node:http';
import type { Clock } from '../../controllers/ports/clock.ts';
import { TtlCache } from '../ttl-cache.ts';
import { type Connection, keepAliveAgent, type RequestTarget } from './connection.ts';

/** The certificate authority can rotate under a warm function. */
const DESCRIPTION_LIFETIME_MS = 10 * 60_000;

export interface EksAccess {
  /** As DescribeCluster gives them: the certificate authority is PEM in base64. */
  describe(): Promise<{ endpoint: string; certificateAuthority: string }>;
  /** Called for every request. */
  token(): Promise<string>;
  clock: Clock;
}

/** Reaches an EKS cluster. Nothing is looked up before the first request. */
export function eksConnection({ describe, token, clock }: EksAccess): Connection {
  let agent: Agent | undefined;
  const endpoints = new TtlCache<Omit<RequestTarget, 'headers'>>(clock, DESCRIPTION_LIFETIME_MS);
  const lookUp = async (): Promise<Omit<RequestTarget, 'headers'>> => {
    const { endpoint, certificateAuthority } = await describe();
    const server = new URL(endpoint);
    agent ??= keepAliveAgent(server);
    return { server, options: { agent, ca: Buffer.from(certificateAuthority, 'base64').toString() } };
  };
  return {
    async target() {
      return { ...(await endpoints.get('cluster', lookUp)), headers: { authorization: `Bearer ${await token()}` } };
    },
    invalidate: () => endpoints.clear(),
  };
}
