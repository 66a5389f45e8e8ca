import { DescribeInstancesCommand, DescribeSubnetsCommand, DescribeVpcsCommand, EC2Client } from '@aws-sdk/client-ec2';
import { DescribeClusterCommand, EKSClient, ResourceNotFoundException } from '@aws-sdk/client-eks';
import { EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import {
  GetInstanceProfileCommand,
  GetRoleCommand,
  IAMClient,
  ListInstanceProfilesForRoleCommand,
  NoSuchEntityException,
} from '@aws-sdk/client-iam';
import { GetProductsCommand, PricingClient } from '@aws-sdk/client-pricing';
import { QueueDoesNotExist, SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { GetParameterCommand, ParameterNotFound, SSMClient } from '@aws-sdk/client-ssm';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { httpConnection } from '../../../sandbox/aws/connection.ts';
import { internalError, throttled } from '../../../sandbox/aws/core/errors.ts';
import { ADMIN } from '../../../sandbox/aws/iam/principals.ts';
import { setUpEc2, TRANSPORTS } from './setup.ts';
import { newAccount } from './small-account.ts';

const CALLS = [
  [EC2Client, new DescribeInstancesCommand({})],
  [EKSClient, new DescribeClusterCommand({ name: 'demo' })],
  [EventBridgeClient, new PutEventsCommand({ Entries: [{ Source: 's', DetailType: 't', Detail: '{}' }] })],
  [IAMClient, new GetRoleCommand({ RoleName: 'node' })],
  [IAMClient, new GetInstanceProfileCommand({ InstanceProfileName: 'node' })],
  [IAMClient, new ListInstanceProfilesForRoleCommand({ RoleName: 'node' })],
  [PricingClient, new GetProductsCommand({ ServiceCode: 'AmazonEC2' })],
  [SQSClient, new SendMessageCommand({ QueueUrl: 'http://127.0.0.1/111122223333/work', MessageBody: 'é' })],
  [SSMClient, new GetParameterCommand({ Name: '/aws/service/bottlerocket/aws-k8s-1.34/arm64/latest/image_id' })],
];

/** What a caller can see of each call's output or error. */
async function outcomes(transport, principal, fault?) {
  const { account, connect, fleet } = await setUpEc2(transport);
  account.sqs.createQueue({ name: 'work' });
  account.principals.add('nobody', []);
  await fleet({ ClientToken: 't', count: 2 });
  if (fault) account.intercept(({ service }) => Promise.reject(fault(service)));
  const results = [];
  for (const [Client, command] of CALLS) {
    const sent = connect(Client, principal).send(new command.constructor(command.input));
    results.push(
      await sent.then(
        ({ $metadata, ...output }) => ({
          status: $metadata.httpStatusCode,
          output: JSON.parse(JSON.stringify(output)),
        }),
        ({ $metadata, $fault, name, message, constructor: Class }) => ({
          status: $metadata.httpStatusCode,
          $fault,
          name,
          message,
          Class,
        }),
      ),
    );
  }
  return results;
}

it.each([
  ['outputs', ADMIN, undefined],
  ['denials', 'nobody', undefined],
  ['unknown credentials', 'stranger', undefined],
  ['throttles', ADMIN, throttled],
  ['internal errors', ADMIN, internalError],
])('gives the same %s with and without the wire', async (name, principal, fault) => {
  const overHttp = await outcomes('http', principal, fault);
  expect(await outcomes('direct', principal, fault)).toEqual(overHttp);
  expect(overHttp.filter(({ status }) => status === 200)).toHaveLength(name === 'outputs' ? CALLS.length : 0);
});

describe.each(TRANSPORTS)('a connection, %s', (transport) => {
  afterEach(() => vi.unstubAllEnvs());

  it.each([
    [EKSClient, new DescribeClusterCommand({ name: 'other' }), ResourceNotFoundException],
    [IAMClient, new GetRoleCommand({ RoleName: 'other' }), NoSuchEntityException],
    [SQSClient, new SendMessageCommand({ QueueUrl: 'other', MessageBody: 'x' }), QueueDoesNotExist],
    [SSMClient, new GetParameterCommand({ Name: 'other' }), ParameterNotFound],
  ])("throws the SDK's own class for what is missing (%#)", async (Client, command, Exception) => {
    const { connect } = await setUpEc2(transport, { anyRoleExists: false });
    await expect(connect(Client).send(command)).rejects.toBeInstanceOf(Exception);
  });

  it('refuses an action that the account lacks', async () => {
    const { ec2 } = await setUpEc2(transport);
    await expect(ec2.send(new DescribeVpcsCommand({}))).rejects.toMatchObject({ name: 'InvalidAction' });
  });

  it('pays no heed to the environment', async () => {
    vi.stubEnv('AWS_ENDPOINT_URL_EC2', 'not a URL');
    vi.stubEnv('AWS_REGION', 'eu-west-1');
    vi.stubEnv('AWS_ACCESS_KEY_ID', 'OTHER');
    vi.stubEnv('AWS_SECRET_ACCESS_KEY', 'other');
    vi.stubEnv('AWS_USE_FIPS_ENDPOINT', 'true');
    vi.stubEnv('AWS_DEFAULTS_MODE', 'not a mode');
    const { account, ec2 } = await setUpEc2(transport);
    const calls = [];
    account.intercept((call, proceed) => {
      calls.push(call);
      return proceed();
    });
    expect((await ec2.send(new DescribeSubnetsCommand({}))).Subnets).toHaveLength(3);
    expect(calls).toEqual([{ principal: ADMIN, service: 'ec2', action: 'DescribeSubnets', input: {} }]);
  });

  it('keeps virtual time still during a call', async () => {
    const { clock, launch } = await setUpEc2(transport);
    const start = clock.now();
    await clock.finish(launch());
    expect(clock.now()).toBe(start);
  });

  it('sends nothing once its signal is aborted', async () => {
    const { ec2 } = await setUpEc2(transport);
    const sent = ec2.send(new DescribeSubnetsCommand({}), { abortSignal: AbortSignal.abort() });
    await expect(sent).rejects.toMatchObject({ name: 'AbortError' });
  });
});

it('makes no connection to another host', () => {
  expect(() => httpConnection(newAccount().account, ADMIN, 'http://elsewhere.invalid')).toThrow(/is on 127.0.0.1/);
});

it('repeats exactly for one seed, and differs for another', async () => {
  const run = async (seed) =>
    (await setUpEc2('direct', {}, undefined, seed)).launch({ count: 3, offers: ['m5.large/a', 'm5.large/b'] });
  expect(await run(7)).toEqual(await run(7));
  expect(await run(7)).not.toEqual(await run(8));
});
