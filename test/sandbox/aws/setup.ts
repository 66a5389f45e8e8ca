import {
  CreateFleetCommand,
  type CreateFleetRequest,
  CreateLaunchTemplateCommand,
  EC2Client,
  type RequestLaunchTemplateData,
} from '@aws-sdk/client-ec2';
import { onTestFinished } from 'vitest';
import type { CapacityType, Catalog } from '../../../lib/model/catalog/catalog.ts';
import { type AccountConnection, directConnection, httpConnection } from '../../../sandbox/aws/connection.ts';
import type { Conditions } from '../../../sandbox/aws/core/behavior.ts';
import { ADMIN } from '../../../sandbox/aws/iam/principals.ts';
import { serveAccount } from '../../../sandbox/aws/wire/server.ts';
import { newAccount } from './small-account.ts';

export const TRANSPORTS = ['http', 'direct'] as const;
type Transport = (typeof TRANSPORTS)[number];

export const tagged = (ResourceType: string, tags: Record<string, string>) => ({
  ResourceType: ResourceType as 'instance',
  Tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })),
});

interface FleetOptions extends Partial<CreateFleetRequest> {
  /** Each is `TYPE` or `TYPE/ZONE-LETTER`. Their order is their priority. */
  offers?: string[];
  count?: number;
  capacityType?: CapacityType;
  template?: string;
}

/** An account that holds the launch template `nodes`, and real SDK clients for it. */
export async function setUpEc2(
  transport: Transport,
  conditions?: Partial<Conditions>,
  catalog?: Catalog,
  seed?: number,
) {
  const { account, clock } = newAccount(conditions, catalog, seed);
  const server = transport === 'http' ? await serveAccount(account) : undefined;
  onTestFinished(() => server?.close());
  const connectionOf = (principal: string) =>
    server ? httpConnection(account, principal, server.url, clock) : directConnection(account, principal);
  const connect = <Client extends object>(
    Class: new (config: AccountConnection['config'] & { maxAttempts: number }) => Client,
    principal = ADMIN,
  ) => {
    const { config, attach } = connectionOf(principal);
    return attach(new Class({ ...config, maxAttempts: 1 }));
  };
  const ec2 = connect(EC2Client);

  const createTemplate = (name: string, data: RequestLaunchTemplateData = {}, tags = { owner: 'us' }) =>
    ec2.send(
      new CreateLaunchTemplateCommand({
        LaunchTemplateName: name,
        TagSpecifications: [tagged('launch-template', tags)],
        LaunchTemplateData: {
          ImageId: account.images.all().find(({ architecture }) => architecture === 'x86_64')!.id,
          IamInstanceProfile: { Name: 'node' },
          SecurityGroupIds: [account.network.securityGroups[0]!.id],
          UserData: btoa('<hello & welcome>\n'),
          ...data,
        },
      }),
    );
  await createTemplate('nodes');

  const fleet = (options: FleetOptions = {}, client = ec2) => {
    const { offers = ['m5.large'], count = 1, capacityType = 'on-demand', template = 'nodes', ...rest } = options;
    const Overrides = offers.map((offer, Priority) => {
      const [type, letter = 'a'] = offer.split('/');
      const subnet = account.network.subnets.find(({ zone }) => zone.endsWith(letter))!;
      return { InstanceType: type as 'm5.large', SubnetId: subnet.id, Priority };
    });
    return client.send(
      new CreateFleetCommand({
        Type: 'instant',
        TargetCapacitySpecification: { TotalTargetCapacity: count, DefaultTargetCapacityType: capacityType },
        LaunchTemplateConfigs: [
          { LaunchTemplateSpecification: { LaunchTemplateName: template, Version: '$Latest' }, Overrides },
        ],
        ...rest,
      }),
    );
  };
  const launch = async (options?: FleetOptions) =>
    (await fleet(options)).Instances!.flatMap(({ InstanceIds }) => InstanceIds!);

  return { account, clock, connectionOf, connect, ec2, createTemplate, fleet, launch };
}
