import { describe, expect, it } from 'vitest';
import { createAwsClients } from '../../../lib/adapters/aws/api/clients.ts';
import { eksTokens } from '../../../lib/adapters/aws/eks-token.ts';
import { MINUTE } from '../../../lib/model/values/duration.ts';
import { directConnection } from '../../../sandbox/aws/connection.ts';
import { verifyEksToken } from '../../../sandbox/aws/eks-token.ts';
import { ADMIN } from '../../../sandbox/aws/iam/principals.ts';
import { setUpCloud } from './setup.ts';

describe('an EKS token', () => {
  it('names its signer, for one cluster only, without a call to AWS', async () => {
    const { clients, clock, account, calls } = await setUpCloud();
    const token = await eksTokens({ clients, clock, clusterName: 'demo' })();
    expect(verifyEksToken(account, token, 'demo')).toBe(ADMIN);
    expect(() => verifyEksToken(account, token, 'other')).toThrow('signature');
    expect(calls).toEqual([]);
  });

  it('is reused, and replaced before it expires', async () => {
    const { clients, clock, account } = await setUpCloud();
    const token = eksTokens({ clients, clock, clusterName: 'demo' });
    const seen = new Set();
    for (let minute = 0; minute < 40; minute++) {
      const current = await token();
      seen.add(current);
      await clock.run(MINUTE);
      expect(verifyEksToken(account, current, 'demo')).toBe(ADMIN);
    }
    expect(seen.size).toBe(4);
  });

  it('is not reused beyond the credentials that signed it', async () => {
    const { clock, account } = await setUpCloud();
    const { config } = directConnection(account, ADMIN);
    const credentials = { ...config.credentials, expiration: new Date(clock.now() + 3 * MINUTE) };
    const token = eksTokens({
      clients: createAwsClients({ config: { ...config, credentials } }),
      clock,
      clusterName: 'demo',
    });
    const first = await token();
    await clock.run(2 * MINUTE);
    expect(await token()).not.toBe(first);
  });
});
