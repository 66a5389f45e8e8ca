import { DescribeSubnetsCommand } from '@aws-sdk/client-ec2';
import { describe, expect, it } from 'vitest';
import { builtinCatalog } from '../../../lib/model/catalog/builtin/index.ts';
import { ConnectionLost } from '../../../sandbox/aws/core/errors.ts';
import { hasLowCapacity } from '../../../sandbox/aws/ec2/capacity-pools.ts';
import { setUpEc2, TRANSPORTS, tagged } from './setup.ts';
import { newAccount } from './small-account.ts';

describe.each(TRANSPORTS)('CreateFleet, %s', (transport) => {
  it('launches the cheapest option, and tells the kubelet all about it', async () => {
    const { account, fleet, ec2 } = await setUpEc2(transport);
    const launched = [];
    account.instances.on('launched', (instance) => launched.push(instance));
    const reply = await fleet({
      offers: ['m5.large', 'c5.large/b'],
      count: 2,
      TagSpecifications: [tagged('instance', { a: 'b' })],
    });

    expect(reply).toMatchObject({
      Errors: [],
      Instances: [{ InstanceType: 'c5.large', InstanceIds: launched.map(({ id }) => id) }],
    });
    expect(launched).toMatchObject([
      {
        privateDnsName: 'ip-10-1-0-10.ec2.internal',
        zone: 'us-east-1b',
        userData: '<hello & welcome>\n',
        tags: { a: 'b' },
      },
      { privateDnsName: 'ip-10-1-0-11.ec2.internal', pricePerHour: 0.085 },
    ]);
    const { Subnets } = await ec2.send(new DescribeSubnetsCommand({ SubnetIds: [launched[0].subnetId] }));
    expect(Subnets).toMatchObject([{ AvailableIpAddressCount: 65_529 }]);
  });

  it('follows priorities only under a prioritized strategy, and ranks spot by spot prices', async () => {
    const { fleet } = await setUpEc2(transport);
    const bought = async (options) =>
      (await fleet({ offers: ['m5.xlarge', 'c5.large', 'm5.large'], ...options })).Instances![0]!.InstanceType;
    expect(await bought({})).toBe('c5.large');
    expect(await bought({ OnDemandOptions: { AllocationStrategy: 'prioritized' } })).toBe('m5.xlarge');
    expect(await bought({ capacityType: 'spot' })).toBe('m5.large');
  });

  it('passes over a cheap but shallow spot pool when told to mind capacity', async () => {
    const { account, fleet } = await setUpEc2(transport, {}, builtinCatalog());
    const zone = 'us-east-1a';
    const types = account.market.catalog.instanceTypes
      .filter((type) => type.arch === 'amd64' && type.zones.includes(zone))
      .sort((a, b) => a.spotPrices![zone]! - b.spotPrices![zone]!);
    const scarce = types.find((type) => hasLowCapacity({ type, zone, capacityType: 'spot' }))!.name;
    const plentiful = types.findLast((type) => !hasLowCapacity({ type, zone, capacityType: 'spot' }))!.name;
    const bought = async (AllocationStrategy) =>
      (await fleet({ offers: [scarce, plentiful], capacityType: 'spot', SpotOptions: { AllocationStrategy } }))
        .Instances![0]!.InstanceType;
    expect(await bought('lowest-price')).toBe(scarce);
    expect(await bought('price-capacity-optimized')).toBe(plentiful);
    expect(await bought('capacity-optimized-prioritized')).toBe(plentiful);
  });

  it('replays a token whose reply was lost, and launches nothing more', async () => {
    const { account, fleet, launch } = await setUpEc2(transport);
    const stop = account.intercept(async (_call, proceed) => {
      await proceed();
      throw new ConnectionLost();
    });
    await expect(fleet({ ClientToken: 't' })).rejects.toMatchObject({ name: 'TimeoutError', code: 'ECONNRESET' });
    stop();
    const ids = await launch({ ClientToken: 't' });
    expect(account.instances.all().map(({ id }) => id)).toEqual(ids);
    expect(ids).toHaveLength(1);
  });

  it('launches twice without a token', async () => {
    const { launch } = await setUpEc2(transport);
    expect(new Set([...(await launch()), ...(await launch())]).size).toBe(2);
  });

  it('spends a token on a fleet that launched nothing', async () => {
    const { account, fleet, launch } = await setUpEc2(transport, { noCapacity: '\\.spot\\.' });
    expect(await launch({ ClientToken: 't', capacityType: 'spot' })).toEqual([]);
    account.conditions.noCapacity = undefined;
    expect(await launch({ ClientToken: 't', capacityType: 'spot' })).toEqual([]);
    await expect(fleet({ ClientToken: 't' })).rejects.toMatchObject({ name: 'IdempotentParameterMismatch' });
  });

  it('reports the options that it passed over beside the instance, with no zone unless one was sent', async () => {
    const { fleet } = await setUpEc2(transport, { noCapacity: '^c5\\.large\\.on-demand\\.us-east-1a$' });
    const { Instances, Errors } = await fleet({ offers: ['m5.large', 'c5.large'] });
    expect(Instances).toMatchObject([{ InstanceType: 'm5.large' }]);
    expect(Errors).toMatchObject([{ ErrorCode: 'InsufficientInstanceCapacity', Lifecycle: 'on-demand' }]);
    expect(Errors![0]!.LaunchTemplateAndOverrides!.Overrides).toEqual({
      InstanceType: 'c5.large',
      SubnetId: expect.any(String),
      Priority: 1,
    });
  });

  it.each([
    ['VcpuLimitExceeded', 2, { vcpuQuotas: { 'on-demand': 5, spot: 0 } }, { count: 3 }],
    ['MaxSpotInstanceCountExceeded', 0, { vcpuQuotas: { 'on-demand': 5, spot: 0 } }, { capacityType: 'spot' }],
    ['AuthFailure.ServiceLinkedRoleCreationNotPermitted', 0, { spotRoleMissing: true }, { capacityType: 'spot' }],
    ['Unsupported', 0, {}, { offers: ['m5.xlarge/b'] }],
    ['InvalidParameterValue', 0, {}, { offers: ['m6g.large'] }],
    ['InvalidParameterValue', 0, { anyRoleExists: false }, {}],
    ['RequestLimitExceeded', 1000, {}, { count: 1001 }],
  ])('answers 200 with %s after %i instances', async (ErrorCode, count, conditions, options) => {
    const { account, fleet } = await setUpEc2(transport, conditions);
    expect(await fleet(options)).toMatchObject({ $metadata: { httpStatusCode: 200 }, Errors: [{ ErrorCode }] });
    expect(account.instances.all()).toHaveLength(count);
  });

  it('fills a subnet, which a termination frees again', async () => {
    const { account, clock, fleet, launch } = await setUpEc2(transport);
    account.network.subnets[0]!.freeAddresses = 1;
    const [id] = await launch();
    expect((await fleet()).Errors).toMatchObject([{ ErrorCode: 'InsufficientFreeAddressesInSubnet' }]);
    account.instances.terminate(id!);
    await clock.run(account.conditions.shutdownMs);
    expect(await launch()).toHaveLength(1);
  });

  it.each([
    ['InvalidAMIID.NotFound', { ImageId: 'ami-00000000000000000' }],
    ['InvalidGroup.NotFound', { SecurityGroupIds: ['sg-0'] }],
    ['InvalidParameterCombination', { NetworkInterfaces: [{ DeviceIndex: 0 }] }],
    ['InvalidParameterValue', { TagSpecifications: [tagged('spot-instances-request', { a: 'b' })] }],
    ['InvalidBlockDeviceMapping', { BlockDeviceMappings: [{ DeviceName: '/dev/xvda', Ebs: { VolumeSize: 10 } }] }],
  ])('finds %s in a template only at launch', async (ErrorCode, data) => {
    const { createTemplate, fleet } = await setUpEc2(transport);
    await createTemplate('faulty', data);
    expect(await fleet({ template: 'faulty' })).toMatchObject({ Instances: [], Errors: [{ ErrorCode }] });
  });

  const fiftyOneTags = Object.fromEntries(Array.from({ length: 51 }, (_, index) => [`key${index}`, '']));
  it.each([
    ['a repeated pool', 'InvalidFleetConfig', { offers: ['m5.large', 'm5.large'] }],
    ['an unknown type', 'InvalidFleetConfig', { offers: ['m0.large'] }],
    ['a missing template', 'InvalidLaunchTemplateName.NotFoundException', { template: 'gone' }],
    ['an oversized request', 'InvalidInput', { offers: Array(1000).fill('m5.large') }],
    ['a long token', 'InvalidParameterValue', { ClientToken: 'x'.repeat(65) }],
    ['the default type', 'InvalidParameterValue', { Type: undefined }],
    ['a reserved tag', 'InvalidParameterValue', { TagSpecifications: [tagged('instance', { 'aws:x': '' })] }],
    ['too many tags', 'TagLimitExceeded', { TagSpecifications: [tagged('instance', fiftyOneTags)] }],
    ['a parameter that it would not honour', 'UnknownParameter', { ReplaceUnhealthyInstances: true }],
    ['a dry run', 'DryRunOperation', { DryRun: true }],
  ])('rejects %s', async (_name, name, options) => {
    const { account, fleet } = await setUpEc2(transport);
    await expect(fleet(options)).rejects.toMatchObject({ name, $fault: 'client' });
    expect(account.instances.all()).toEqual([]);
  });

  it.each([
    ['InvalidUserData.Malformed', 'big', { UserData: btoa('x'.repeat(16_385)) }],
    ['InvalidUserData.Malformed', 'raw', { UserData: '#!/bin/sh' }],
    ['InvalidLaunchTemplateName.AlreadyExistsException', 'nodes', { UserData: btoa('x'.repeat(16_384)) }],
    ['InvalidParameterValue', 'a name', {}],
  ])('answers %s to the launch template "%s"', async (name, templateName, data) => {
    const { createTemplate } = await setUpEc2(transport);
    await expect(createTemplate(templateName, data)).rejects.toMatchObject({ name });
  });
});

it('refuses a no-capacity pattern that is not RE2', () => {
  expect(() => newAccount({ noCapacity: '(?=m5)' })).toThrow(/no-capacity pattern is not valid RE2/);
});
