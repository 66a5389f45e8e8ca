import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { DescribeClusterCommand, EKSClient } from '@aws-sdk/client-eks';
import { describe, expect, it, onTestFinished } from 'vitest';
import { connect } from '../../../lib/adapters/aws/api/connection.ts';
import { failureOf } from '../../../lib/adapters/aws/api/failure.ts';
import { TAG } from '../../../lib/model/values/names.ts';
import { AwsError, ConnectionLost, denied, internalError, throttled } from '../../../sandbox/aws/core/errors.ts';
import { launchForeign } from '../../support/account-events.ts';
import { failWith, setUpCloud } from './setup.ts';

describe('the cluster', () => {
  it('is gone when EKS says so, and is told apart from a new cluster of the same name', async () => {
    const { cloud, account } = await setUpCloud({ overHttp: true });
    const first = await cloud.describeCluster();
    account.clusters.delete('demo');
    expect(await cloud.describeCluster()).toBeUndefined();
    account.clusters.create('demo');
    expect(Date.parse((await cloud.describeCluster())!.createdAt)).toBeGreaterThan(Date.parse(first!.createdAt));
  });

  it.each([
    ['a denial', denied('eks', 'No'), 'Misconfigured', 1],
    ['some other 404', new AwsError('NotFound', 'No route', 404), 'Misconfigured', 1],
    ['a server error', internalError('eks'), 'Unavailable', 4],
    ['a lost connection', new ConnectionLost(), 'Unavailable', 4],
    ['a throttle', throttled('eks'), 'Throttled', 4],
  ])('is not gone on %s', async (_, error, kind, attempts) => {
    const { cloud, disturb, calls } = await setUpCloud({ overHttp: true });
    disturb('DescribeCluster', failWith(error));
    await expect(cloud.describeCluster()).rejects.toMatchObject({
      kind,
      message: expect.stringMatching(/^eks:DescribeCluster failed: ./),
    });
    expect(calls).toHaveLength(attempts);
  });
});

describe('a list of instances', () => {
  async function withInstances(count: number, maxPageSize: number) {
    const setup = await setUpCloud({ maxPageSize });
    const ids = Array.from(
      { length: count },
      () => launchForeign(setup.account, { tags: { [TAG.cluster]: 'demo' } }).id,
    );
    return { ...setup, ids };
  }

  it('spans pages, and more ids than one call takes', async () => {
    const { cloud, ids } = await withInstances(250, 40);
    expect((await cloud.listInstances({ ids })).map(({ id }) => id).sort()).toEqual([...ids].sort());
    expect(await cloud.listInstances()).toHaveLength(250);
    expect(await cloud.listInstances({ ids: [] })).toEqual([]);
  });

  it('fails rather than leave out a page', async () => {
    const { cloud, disturb } = await withInstances(3, 2);
    disturb('DescribeInstances', ({ input }, proceed) =>
      input.NextToken ? Promise.reject(internalError('ec2')) : proceed(),
    );
    await expect(cloud.listInstances()).rejects.toMatchObject({ kind: 'Unavailable' });
  });

  it.each([
    [
      'leave out an instance that it cannot read',
      { Reservations: [{ Instances: [{ InstanceId: 'i-1' }] }] },
      'instance i-1 incompletely',
    ],
    ['page for ever', { NextToken: 'again' }, 'the same page twice'],
  ])('fails rather than %s', async (_, answer, message) => {
    const { cloud, disturb } = await setUpCloud();
    disturb('DescribeInstances', async () => answer);
    await expect(cloud.listInstances()).rejects.toThrow(message);
  });
});

it('a client gives up on a server that never answers', async () => {
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const config = { region: 'us-east-1', endpoint, credentials: { accessKeyId: 'testing', secretAccessKey: 'testing' } };
  const error = await connect(EKSClient, { config }, { timeoutMs: 50 })
    .send(new DescribeClusterCommand({ name: 'demo' }))
    .catch((thrown) => thrown);
  expect(failureOf('eks:DescribeCluster', error)).toMatchObject({ kind: 'Unavailable', code: 'TimeoutError' });
});
