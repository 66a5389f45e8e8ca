import { CreateTagsCommand, EC2Client, TerminateInstancesCommand } from '@aws-sdk/client-ec2';
import { describe, expect, it } from 'vitest';
import { launchForeign } from '../../support/account-events.ts';
import { setUpEc2, TRANSPORTS, tagged } from './setup.ts';

const arns = (...kinds) => kinds.map((kind) => `arn:aws:ec2:us-east-1:*:${kind}/*`);
const LAUNCH = ['ec2:CreateFleet', 'ec2:RunInstances'];
const CREATED = ['fleet', 'instance', 'volume', 'network-interface'];
const OURS = { StringEquals: { 'aws:ResourceTag/owner': 'us' } };
const STATEMENTS = {
  use: { Action: LAUNCH, Resource: arns('image', 'subnet') },
  groups: { Action: LAUNCH, Resource: arns('security-group') },
  template: { Action: LAUNCH, Resource: arns('launch-template'), Condition: OURS },
  create: { Action: LAUNCH, Resource: arns(...CREATED), Condition: { StringEquals: { 'aws:RequestTag/owner': 'us' } } },
  tag: {
    Action: 'ec2:CreateTags',
    Resource: '*',
    Condition: { StringEquals: { 'ec2:CreateAction': ['CreateFleet', 'RunInstances'] } },
  },
  pass: {
    Action: 'iam:PassRole',
    Resource: 'arn:aws:iam::*:role/node',
    Condition: { StringEquals: { 'iam:PassedToService': 'ec2.amazonaws.com' } },
  },
  terminate: { Action: 'ec2:TerminateInstances', Resource: arns('instance'), Condition: OURS },
  mark: {
    Action: 'ec2:CreateTags',
    Resource: arns('instance'),
    Condition: { ...OURS, 'ForAllValues:StringEquals': { 'aws:TagKeys': 'mark' } },
  },
};

describe.each(TRANSPORTS)('permissions, %s', (transport) => {
  async function limited(without = '') {
    const parts = await setUpEc2(transport);
    const Statement = Object.entries(STATEMENTS).flatMap(([name, each]) =>
      name === without ? [] : { Effect: 'Allow', ...each },
    );
    parts.account.principals.add('limited', [{ Statement }]);
    const ec2 = parts.connect(EC2Client, 'limited');
    const TagSpecifications = CREATED.filter((kind) => kind !== without).map((kind) => tagged(kind, { owner: 'us' }));
    return { ...parts, ec2, fleet: (options = {}) => parts.fleet({ TagSpecifications, ...options }, ec2) };
  }

  it.each([
    ['use', /ec2:CreateFleet on resource: \S+:subnet/],
    ['template', /ec2:CreateFleet on resource: \S+:launch-template/],
    ['tag', /ec2:CreateTags on resource: \S+:fleet/],
    ['volume', /ec2:CreateFleet on resource: \S+:volume/],
  ])('rejects a fleet without "%s"', async (without, message) => {
    const { fleet } = await limited(without);
    await expect(fleet()).rejects.toMatchObject({
      name: 'UnauthorizedOperation',
      message: expect.stringMatching(message),
    });
  });

  it.each([
    ['groups', /ec2:RunInstances on resource: \S+:security-group/],
    ['pass', /iam:PassRole on resource: \S+:role\/node/],
    ['network-interface', /ec2:RunInstances on resource: \S+:network-interface/],
  ])('answers 200 and launches nothing without "%s"', async (without, message) => {
    const { fleet } = await limited(without);
    const Errors = [{ ErrorCode: 'UnauthorizedOperation', ErrorMessage: expect.stringMatching(message) }];
    expect(await fleet()).toMatchObject({ Instances: [], Errors });
  });

  it('asks about the role in the profile, not about its name', async () => {
    const { account, fleet } = await limited();
    account.roles.add('powerful', ['node']);
    expect((await fleet()).Errors![0]!.ErrorMessage).toMatch(/role\/powerful/);
  });

  it('lets a scoped role launch, mark and terminate its own instances, and no others', async () => {
    const { account, ec2, fleet } = await limited();
    const ours = (await fleet()).Instances![0]!.InstanceIds![0]!;
    const theirs = launchForeign(account, { tags: { owner: 'them' } }).id;
    const tag = (id, Key) => ec2.send(new CreateTagsCommand({ Resources: [id], Tags: [{ Key, Value: 'us' }] }));
    const terminate = (...InstanceIds) => ec2.send(new TerminateInstancesCommand({ InstanceIds }));
    const unauthorized = { name: 'UnauthorizedOperation', $metadata: { httpStatusCode: 403 } };

    await expect(tag(theirs, 'mark')).rejects.toMatchObject(unauthorized);
    await expect(tag(ours, 'owner')).rejects.toMatchObject(unauthorized);
    await expect(terminate(ours, theirs)).rejects.toMatchObject(unauthorized);
    expect(account.instances.live()).toHaveLength(2);
    await tag(ours, 'mark');
    await terminate(ours);
    expect(account.instances.live()).toMatchObject([{ id: theirs }]);
  });
});
