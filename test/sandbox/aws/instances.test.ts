import {
  CreateTagsCommand,
  DeleteTagsCommand,
  DescribeInstancesCommand,
  paginateDescribeInstances,
  TerminateInstancesCommand,
} from '@aws-sdk/client-ec2';
import { describe, expect, it } from 'vitest';
import { HOUR, SECOND } from '../../../lib/model/values/duration.ts';
import { launchForeign } from '../../support/account-events.ts';
import { setUpEc2, TRANSPORTS, tagged } from './setup.ts';

const list = async (ec2, input = {}) =>
  (await ec2.send(new DescribeInstancesCommand(input))).Reservations.flatMap(({ Instances }) => Instances);
const ids = async (ec2, input = {}) => (await list(ec2, input)).map(({ InstanceId }) => InstanceId);
const terminate = (ec2, InstanceIds) => ec2.send(new TerminateInstancesCommand({ InstanceIds }));

describe.each(TRANSPORTS)('instances, %s', (transport) => {
  it('does not know a new instance at first', async () => {
    const { clock, ec2, launch } = await setUpEc2(transport, { maxVisibilityDelayMs: 5 * SECOND });
    const InstanceIds = await launch();
    const notFound = { name: 'InvalidInstanceID.NotFound' };
    await expect(ids(ec2, { InstanceIds })).rejects.toMatchObject(notFound);
    await expect(terminate(ec2, InstanceIds)).rejects.toMatchObject(notFound);
    expect(await ids(ec2, { Filters: [{ Name: 'instance-id', Values: InstanceIds }] })).toEqual([]);
    await clock.run(5 * SECOND);
    expect(await ids(ec2, { InstanceIds })).toEqual(InstanceIds);
  });

  it('shuts an instance down once, and shows it for another hour', async () => {
    const { account, clock, ec2, launch } = await setUpEc2(transport);
    const stopped = [];
    account.instances.on('stopped', ({ id }) => stopped.push(id));
    const launched = await launch({ capacityType: 'spot' });
    expect(await list(ec2)).toMatchObject([
      { State: { Name: 'pending' }, InstanceLifecycle: 'spot', LaunchTime: new Date(clock.now()) },
    ]);
    await terminate(ec2, launched);
    expect((await terminate(ec2, launched)).TerminatingInstances).toMatchObject([
      { PreviousState: { Name: 'shutting-down' } },
    ]);
    await clock.run(HOUR);
    expect(await list(ec2)).toMatchObject([{ State: { Name: 'terminated' }, PrivateDnsName: '' }]);
    await clock.run(account.conditions.shutdownMs);
    expect(await list(ec2)).toEqual([]);
    expect(stopped).toEqual(launched);
  });

  it('terminates none if one id is unknown', async () => {
    const { account, ec2, launch } = await setUpEc2(transport);
    await expect(terminate(ec2, [...(await launch()), 'i-00000000'])).rejects.toMatchObject({
      name: 'InvalidInstanceID.NotFound',
    });
    expect(account.instances.live()).toHaveLength(1);
  });

  it('pages in an order that varies, and skips none while the list changes', async () => {
    const { account, ec2, launch } = await setUpEc2(transport, { maxPageSize: 7 });
    const launched = await launch({ count: 30 });
    expect(await ids(ec2)).not.toEqual(await ids(ec2));
    const seen = [];
    for await (const { Reservations } of paginateDescribeInstances(
      { client: ec2 },
      { Filters: [{ Name: 'instance-state-name', Values: ['pending'] }] },
    )) {
      expect(Reservations!.length).toBeLessThanOrEqual(7);
      seen.push(...Reservations!.map(({ Instances }) => Instances![0]!.InstanceId));
      account.instances.terminate(seen.at(-1));
    }
    expect(seen.sort()).toEqual(launched.sort());
  });

  it('filters by tags, with wildcards, and takes an empty list of ids to mean all', async () => {
    const { account, ec2, launch } = await setUpEc2(transport);
    const ours = await launch({ TagSpecifications: [tagged('instance', { cluster: 'demo' })] });
    launchForeign(account, { tags: { cluster: 'demo-2' } });
    expect(await ids(ec2, { Filters: [{ Name: 'tag:cluster', Values: ['demo'] }] })).toEqual(ours);
    expect(await ids(ec2, { Filters: [{ Name: 'tag:cluster', Values: ['d?mo*'] }] })).toHaveLength(2);
    expect(await ids(ec2, { InstanceIds: [] })).toHaveLength(2);
  });

  it('sets and deletes tags, which stay text', async () => {
    const { ec2, launch } = await setUpEc2(transport);
    const Resources = await launch();
    const tag = { Key: 'a.b/c', Value: ' <&amp;> é+\r\n' };
    await ec2.send(new CreateTagsCommand({ Resources, Tags: [tag] }));
    await ec2.send(new DeleteTagsCommand({ Resources, Tags: [{ Key: tag.Key, Value: '' }] }));
    expect((await list(ec2))[0].Tags).toContainEqual(tag);
    await ec2.send(new DeleteTagsCommand({ Resources, Tags: [{ Key: tag.Key }] }));
    expect((await list(ec2))[0].Tags).not.toContainEqual(tag);
  });

  it.each([
    ['InvalidParameterValue', { Filters: [{ Name: 'colour', Values: ['red'] }] }],
    ['InvalidParameterValue', { MaxResults: 1001 }],
    ['InvalidParameterCombination', { InstanceIds: ['i-00000000'], MaxResults: 5 }],
    ['InvalidInstanceID.Malformed', { InstanceIds: ['node-1'] }],
    ['InvalidNextToken', { NextToken: 'more' }],
    ['FilterLimitExceeded', { Filters: [{ Name: 'instance-id', Values: Array(201).fill('i-0') }] }],
  ])('answers %s to a bad listing', async (name, input) => {
    const { ec2 } = await setUpEc2(transport);
    await expect(list(ec2, input)).rejects.toMatchObject({ name, $metadata: { httpStatusCode: 400 } });
  });

  it('throttles each action by its own bucket, which refills', async () => {
    const { clock, ec2 } = await setUpEc2(transport);
    const limited = { name: 'RequestLimitExceeded', $fault: 'server', $metadata: { httpStatusCode: 503 } };
    for (let call = 0; call < 50; call++) await list(ec2);
    await expect(list(ec2)).rejects.toMatchObject(limited);
    await list(ec2, { MaxResults: 5 });
    await clock.run(100);
    await list(ec2);
    await expect(list(ec2)).rejects.toMatchObject(limited);
  });
});
