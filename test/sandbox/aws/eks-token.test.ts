import { Hash } from '@smithy/core/serde';
import { SignatureV4 } from '@smithy/signature-v4';
import { expect, it } from 'vitest';
import { MINUTE } from '../../../lib/model/values/duration.ts';
import { verifyEksToken } from '../../../sandbox/aws/eks-token.ts';
import { ADMIN, credentialsOf } from '../../../sandbox/aws/iam/principals.ts';
import { newAccount } from './small-account.ts';

/** Signing is local: nothing is sent to the host that the token names. */
async function verify({
  ageMs = 0,
  cluster = 'demo',
  credentials = credentialsOf(ADMIN),
  region = 'us-east-1',
  query = {},
  suffix = '',
}) {
  const { account, clock } = newAccount();
  const hostname = 'sts.us-east-1.amazonaws.com';
  const signed = await new SignatureV4({
    service: 'sts',
    region,
    credentials,
    sha256: Hash.bind(null, 'sha256'),
  }).presign(
    {
      method: 'GET',
      protocol: 'https:',
      hostname,
      path: '/',
      query: { Action: 'GetCallerIdentity', Version: '2011-06-15', ...query },
      headers: { host: hostname, ...(cluster && { 'x-k8s-aws-id': cluster }) },
    },
    { expiresIn: 60, signingDate: new Date(clock.now() - ageMs) },
  );
  const url = `https://${hostname}/?${new URLSearchParams(signed.query)}`;
  return verifyEksToken(account, `k8s-aws-v1.${Buffer.from(url).toString('base64url')}${suffix}`, 'demo');
}

it('honours a token for fifteen minutes, whatever it says of its expiry', async () => {
  expect(await verify({ ageMs: 15 * MINUTE })).toBe(ADMIN);
});

it.each([
  [{ ageMs: 16 * MINUTE }, /more than 15 minutes old/],
  [{ ageMs: -6 * MINUTE }, /in the future/],
  [{ cluster: 'other' }, /signature does not hold for cluster demo/],
  [{ cluster: '' }, /signed headers/],
  [{ query: { 'x-k8s-aws-id': 'demo' } }, /parameter x-k8s-aws-id is not allowed/],
  [{ query: { Action: 'AssumeRole' } }, /not for GetCallerIdentity/],
  [{ region: 'eu-west-1' }, /credential scope/],
  [{ credentials: credentialsOf('stranger') }, /security token included in the request is invalid/],
  [{ credentials: { ...credentialsOf(ADMIN), secretAccessKey: 'wrong' } }, /signature does not hold/],
  [{ credentials: { ...credentialsOf(ADMIN), sessionToken: undefined } }, /session token/],
  [{ suffix: '=' }, /unpadded/],
  [{ suffix: 'A'.repeat(4096) }, /longer than 4096/],
])('refuses a faulty token (%#)', async (options, message) => {
  await expect(verify(options)).rejects.toThrow(message);
});
