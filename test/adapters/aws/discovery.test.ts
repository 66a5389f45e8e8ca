import type { Image } from '@aws-sdk/client-ec2';
import { describe, expect, it } from 'vitest';
import { chooseImages } from '../../../lib/adapters/aws/discovery/image-choice.ts';
import { instanceLabel } from '../../../lib/model/catalog/hardware.ts';
import { meetsAll } from '../../../lib/model/requirements.ts';
import { nodeTemplate } from '../../support/builders.ts';
import { intentsFor, typeNamed } from './intents.ts';
import { setUpCloud } from './setup.ts';

type CloudSetup = Awaited<ReturnType<typeof setUpCloud>>;
type Spec = NonNullable<Parameters<typeof nodeTemplate>[0]>;

const resolve = async ({ cloud }: CloudSetup, spec: Spec) => (await intentsFor(cloud, nodeTemplate(spec)))().resolved;

async function imageFor(type: string, setup: CloudSetup, ...amiSelectorTerms: NonNullable<Spec['amiSelectorTerms']>) {
  const { amis } = await resolve(setup, { amiSelectorTerms });
  return amis.find(({ requirements }) => meetsAll(requirements, typeNamed(type).labels))?.name;
}

describe('images', () => {
  it.each([
    ['al2023@latest', 'm5.large', 'al2023-x86_64-standard-1.34-v20261201'],
    ['al2023@latest', 'm7g.large', 'al2023-arm64-standard-1.34'],
    ['al2023@latest', 'g5.xlarge', 'al2023-x86_64-nvidia-1.34'],
    ['al2023@latest', 'inf2.xlarge', 'al2023-x86_64-neuron-1.34'],
    ['al2023@v20261101', 'm5.large', 'standard-1.34-v20261101'],
    ['bottlerocket@latest', 'inf2.xlarge', 'k8s-1.34-x86_64-v1.51.0'],
    ['bottlerocket@v1.50.0', 'g5.xlarge', 'k8s-1.34-nvidia-x86_64-v1.50.0'],
  ])('of %s boot %s from %s', async (alias, type, name) => {
    expect(await imageFor(type, await setUpCloud(), { alias })).toContain(name);
  });

  it.each([
    [{ alias: 'al2023@latest' }, 'ipv4', 'family', 'a1', false],
    [{ name: 'amazon-eks-node-al2023-*' }, 'ipv4', 'family', 'a1', false],
    [{ alias: 'bottlerocket@latest' }, 'ipv4', 'family', 'a1', true],
    [{ alias: 'al2023@latest' }, 'ipv4', 'hypervisor', 'xen', true],
    [{ alias: 'al2023@latest' }, 'ipv6', 'hypervisor', 'xen', false],
    [{ alias: 'al2023@latest' }, 'ipv6', 'hypervisor', 'nitro', true],
  ] as const)('of %j, in an %s cluster, serve the %s %s: %s', async (term, ipFamily, trait, value, isServed) => {
    const setup = await setUpCloud();
    setup.account.clusters.update('demo', { ipFamily });
    const { amis } = await resolve(setup, { amiSelectorTerms: [term] });
    const labels = { ...typeNamed('m7g.large').labels, [instanceLabel(trait)]: value };
    expect(amis.some(({ requirements }) => meetsAll(requirements, labels))).toBe(isServed);
  });

  it('of a release that does not exist are refused with its name', async () => {
    await expect(imageFor('m5.large', await setUpCloud(), { alias: 'al2023@v20200101' })).rejects.toThrow(
      'spec.amiSelectorTerms: al2023@v20200101 has no image for Kubernetes 1.34',
    );
  });

  it('by name are the newest of their kind that the control plane allows', async () => {
    const setup = await setUpCloud({ maxPageSize: 7 });
    const term = { name: 'amazon-eks-node-al2023-*' };
    expect(await imageFor('m5.large', setup, term)).toBe('amazon-eks-node-al2023-x86_64-standard-1.34-v20261201');
    expect(await imageFor('g5.xlarge', setup, term)).toBe('amazon-eks-node-al2023-x86_64-nvidia-1.34-v20261201');
  });

  it.each([
    ['amazon-eks-node-al2023-*-1.35-*', "has kubelet 1.35, newer than the control plane's 1.34"],
    ['bottlerocket-aws-k8s-1.34-*', 'is Bottlerocket, but spec.amiFamily is AL2023'],
  ])('named %s are refused: %s', async (name, cause) => {
    await expect(imageFor('m5.large', await setUpCloud(), { name })).rejects.toThrow(cause);
  });

  it('by name come from another account only if the owner is named', async () => {
    const setup = await setUpCloud();
    setup.account.images.add({ name: 'golden-1', architecture: 'x86_64' });
    await setup.clock.run(1000);
    setup.account.images.add({ name: 'golden-2', architecture: 'x86_64', owner: '999999999999' });
    expect(await imageFor('m5.large', setup, { name: 'golden-*' })).toBe('golden-1');
    expect(await imageFor('m5.large', setup, { name: 'golden-*', owner: '999999999999' })).toBe('golden-2');
  });

  it('are found by tags and by SSM parameter, and serve their own architecture', async () => {
    const setup = await setUpCloud();
    const { images, ssm } = setup.account;
    images.add({ name: 'tagged', architecture: 'arm64', tags: { stage: 'live' } });
    ssm.put('/dovetail/image', images.add({ name: 'stored', architecture: 'x86_64' }).id);
    const terms = [{ tags: { stage: '*' } }, { ssmParameter: '/dovetail/image' }];
    expect(await imageFor('m7g.large', setup, ...terms)).toBe('tagged');
    expect(await imageFor('g5.xlarge', setup, ...terms)).toBe('stored');
  });

  it('never repeat the value of a parameter that holds something else', async () => {
    const setup = await setUpCloud();
    setup.account.ssm.put('/dovetail/image', 'private');
    await expect(imageFor('m5.large', setup, { ssmParameter: '/dovetail/image' })).rejects.toThrow(
      /^spec.amiSelectorTerms: \/dovetail\/image holds no image id$/,
    );
  });

  const choose = (...images: Image[]) =>
    chooseImages(
      images.map((image) => ({ Architecture: 'x86_64', ImageId: 'ami-1', ...image })),
      { family: 'Custom', version: '1.34', now: Date.UTC(2026, 0) },
    );

  it('that are deprecated come last', () => {
    const deprecated = { Name: 'new', CreationDate: '2025-06-01', DeprecationTime: '2025-12-01' };
    expect(choose(deprecated, { Name: 'old', CreationDate: '2025-01-01' })).toMatchObject([{ name: 'old' }]);
  });

  it.each<[Image, string]>([
    [{ Name: 'ubuntu-eks/k8s_1.35/images/hvm-ssd' }, 'kubelet 1.35'],
    [{ Name: 'bottlerocket-aws-k8s-1.35-x86_64' }, 'kubelet 1.35'],
    [{ Name: 'ours', Description: 'EKS-optimized Kubernetes node, (k8s: 1.35.1, containerd: 2.1)' }, 'kubelet 1.35'],
    [{ Name: 'server', Platform: 'Windows' }, 'Windows, which is not supported'],
  ])('such as %j are refused', (image, cause) => {
    expect(() => choose(image)).toThrow(cause);
  });
});

describe('the network', () => {
  it('is what any term matches, each once, when all its tags do', async () => {
    const setup = await setUpCloud({ maxPageSize: 1 });
    const { network } = setup.account;
    const both = network.addSubnet({ zone: 'us-east-1a', tags: { tier: 'private', team: 'web' } });
    network.addSubnet({ zone: 'us-east-1b', tags: { tier: 'private' } });
    const ids = [both.id, network.subnets[2]!.id];
    const { subnets } = await resolve(setup, {
      subnetSelectorTerms: [{ tags: both.tags }, ...ids.map((id) => ({ id }))],
    });
    expect(subnets.map(({ id }) => id)).toEqual(ids.sort());
  });

  it('must lie in one VPC', async () => {
    const setup = await setUpCloud();
    const Subnets = ['a', 'b'].map((id) => ({
      SubnetId: `subnet-${id}`,
      VpcId: `vpc-${id}`,
      AvailabilityZone: 'us-east-1a',
    }));
    setup.disturb('DescribeSubnets', async () => ({ Subnets }));
    await expect(resolve(setup, {})).rejects.toThrow('the subnets lie in several VPCs: vpc-a, vpc-b');
  });
});

describe('a role', () => {
  it('resolves to the instance profile with the same name, by name or ARN', async () => {
    const setup = await setUpCloud();
    setup.account.roles.add('nodes', ['demo_123', 'nodes']);
    expect(await resolve(setup, { role: 'arn:aws:iam::111122223333:role/eks/nodes' })).toHaveProperty(
      'instanceProfile',
      'nodes',
    );
  });

  it('must exist and be in an instance profile', async () => {
    const setup = await setUpCloud({ anyRoleExists: false, overHttp: true });
    setup.account.roles.add('bare', []);
    await expect(resolve(setup, { role: 'absent' })).rejects.toThrow('spec.role: there is no IAM role absent');
    await expect(resolve(setup, { role: 'bare' })).rejects.toThrow('spec.role: role bare is in no instance profile');
  });

  it('is not looked up when a profile is named', async () => {
    const setup = await setUpCloud();
    await resolve(setup, { instanceProfile: 'nodes' });
    expect(setup.calls.filter(({ service }) => service === 'iam')).toEqual([]);
  });
});

it('resolving a template logs each discovery, and validates its user data', async () => {
  const setup = await setUpCloud();
  await resolve(setup, {});
  expect(setup.lines).toEqual(
    ['cluster', 'subnets', 'security groups', 'images', 'instance profile'].map((what) => `Discovered ${what}`),
  );
  await expect(resolve(setup, { userData: 'x'.repeat(16_000) })).rejects.toThrow('spec.userData: its 16000 bytes');
});
