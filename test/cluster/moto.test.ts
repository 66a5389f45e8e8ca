import {
  CreateSecurityGroupCommand,
  CreateSubnetCommand,
  CreateTagsCommand,
  CreateVpcCommand,
  DescribeImagesCommand,
  RunInstancesCommand,
} from '@aws-sdk/client-ec2';
import { CreateClusterCommand } from '@aws-sdk/client-eks';
import { AddRoleToInstanceProfileCommand, CreateInstanceProfileCommand, CreateRoleCommand } from '@aws-sdk/client-iam';
import { afterAll, beforeAll, describe } from 'vitest';
import { type AwsClients, createAwsClients } from '../../lib/adapters/aws/api/clients.ts';
import { createCloud } from '../../lib/adapters/aws/cloud.ts';
import { systemClock } from '../../lib/adapters/telemetry/system-clock.ts';
import { seededRandom } from '../../lib/model/values/random.ts';
import { type ContractAccount, cloudContract } from '../adapters/aws/cloud-contract.ts';
import { eventually } from './support/eventually.ts';
import { freePorts, lacks, type Program, startProgram } from './support/programs.ts';

const ignore = () => {};

/** Gives moto what the stand-in starts with. moto names an outside host as the cluster's endpoint; nothing here calls it. */
async function seedAccount({ ec2, eks, iam }: AwsClients) {
  const VpcId = (await ec2.send(new CreateVpcCommand({ CidrBlock: '10.0.0.0/16' }))).Vpc!.VpcId;
  const subnetIds = [];
  for (const [index, zone] of ['a', 'b', 'c'].entries()) {
    const subnet = { VpcId, CidrBlock: `10.0.${index}.0/24`, AvailabilityZone: `us-east-1${zone}` };
    subnetIds.push((await ec2.send(new CreateSubnetCommand(subnet))).Subnet!.SubnetId!);
  }
  const { GroupId } = await ec2.send(
    new CreateSecurityGroupCommand({ VpcId, GroupName: 'demo-nodes', Description: 'nodes' }),
  );
  const Tags = [{ Key: 'karpenter.sh/discovery', Value: 'demo' }];
  await ec2.send(new CreateTagsCommand({ Resources: [...subnetIds, GroupId!], Tags }));

  const [RoleName, InstanceProfileName] = ['demo-node', 'demo-node'];
  const { Role } = await iam.send(new CreateRoleCommand({ RoleName, AssumeRolePolicyDocument: '{}' }));
  await iam.send(new CreateInstanceProfileCommand({ InstanceProfileName }));
  await iam.send(new AddRoleToInstanceProfileCommand({ InstanceProfileName, RoleName }));
  await eks.send(
    new CreateClusterCommand({ name: 'demo', version: '1.34', roleArn: Role!.Arn, resourcesVpcConfig: { subnetIds } }),
  );

  const { Images = [] } = await ec2.send(
    new DescribeImagesCommand({ Filters: [{ Name: 'name', Values: ['al2023-ami-2*x86_64'] }] }),
  );
  return Images[0]!.ImageId!;
}

describe.skipIf(lacks('moto_server'))('the Cloud contract, on moto', () => {
  let moto: Program;
  let subject: ContractAccount;

  beforeAll(async () => {
    const [port] = await freePorts(1);
    const endpoint = `http://127.0.0.1:${port}`;
    moto = startProgram('moto_server', ['--host', '127.0.0.1', '--port', String(port)]);
    await eventually(() => fetch(`${endpoint}/moto-api/`));

    const credentials = { accessKeyId: 'testing', secretAccessKey: 'testing' };
    const clients = createAwsClients({ config: { region: 'us-east-1', endpoint, credentials } });
    // moto loads a service on its first call, which can outlast the client's time-out.
    await eventually(() => clients.ec2.send(new DescribeImagesCommand({ Owners: ['self'] })));
    const imageID = await seedAccount(clients);
    const cloud = createCloud({
      clients,
      clusterName: 'demo',
      clock: systemClock,
      random: seededRandom(1),
      log: { debug: ignore, info: ignore, warn: ignore, error: ignore },
      metrics: { record: ignore },
    });
    const launchForeign = async () => {
      const { Instances = [] } = await clients.ec2.send(
        new RunInstancesCommand({ ImageId: imageID, MinCount: 1, MaxCount: 1 }),
      );
      return Instances[0]!.InstanceId!;
    };
    subject = { cloud, clients, imageID, launchForeign };
  });

  afterAll(() => moto?.stop());

  cloudContract(async () => subject);
});
