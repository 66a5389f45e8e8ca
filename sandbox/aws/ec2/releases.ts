import { timestamp } from '../../../lib/model/values/duration.ts';

const KUBERNETES_VERSIONS = ['1.30', '1.31', '1.32', '1.33', '1.34', '1.35'];

export type Ec2Architecture = 'x86_64' | 'arm64';
type Variant = 'standard' | 'nvidia' | 'neuron';

const BUILDS: [Ec2Architecture, Variant][] = [
  ['x86_64', 'standard'],
  ['x86_64', 'nvidia'],
  ['x86_64', 'neuron'],
  ['arm64', 'standard'],
  ['arm64', 'nvidia'],
];

/** The versions of one month's images, as an alias pins them. */
export interface ImageRelease {
  al2023: string;
  bottlerocket: string;
  createdAt: string;
}

export interface PublicImage {
  name: string;
  family: 'AL2023' | 'Bottlerocket';
  architecture: Ec2Architecture;
  variant: Variant;
  kubernetesVersion: string;
  ownerId: string;
  /** The SSM parameters that point to it once it is published: its own, and the one for the newest. */
  parameters: string[];
}

/** Releases come monthly; number 0 is that of November 2026. */
export function nthRelease(index: number): ImageRelease {
  const createdAt = timestamp(Date.UTC(2026, 10 + index));
  return { al2023: `v${createdAt.slice(0, 10).replaceAll('-', '')}`, bottlerocket: `v1.${50 + index}.0`, createdAt };
}

export function imagesOf(release: ImageRelease): PublicImage[] {
  return KUBERNETES_VERSIONS.flatMap((kubernetesVersion) => {
    const builds = BUILDS.map(([architecture, variant]) => ({ architecture, variant, kubernetesVersion }));
    return [
      ...builds.map((build) => al2023(build, release.al2023)),
      ...builds.filter(({ variant }) => variant !== 'neuron').map((build) => bottlerocket(build, release.bottlerocket)),
    ];
  });
}

type Build = Pick<PublicImage, 'architecture' | 'variant' | 'kubernetesVersion'>;

function al2023(build: Build, version: string): PublicImage {
  const { architecture, variant, kubernetesVersion } = build;
  const name = `amazon-eks-node-al2023-${architecture}-${variant}-${kubernetesVersion}-${version}`;
  const path = `/aws/service/eks/optimized-ami/${kubernetesVersion}/amazon-linux-2023/${architecture}/${variant}`;
  const parameters = [`${path}/${name}/image_id`, `${path}/recommended/image_id`];
  return { ...build, name, family: 'AL2023', ownerId: '602401143452', parameters };
}

function bottlerocket(build: Build, version: string): PublicImage {
  const { architecture, variant, kubernetesVersion } = build;
  const flavour = `aws-k8s-${kubernetesVersion}${variant === 'nvidia' ? '-nvidia' : ''}`;
  const name = `bottlerocket-${flavour}-${architecture === 'arm64' ? 'aarch64' : architecture}-${version}-5a4db0c5`;
  const path = `/aws/service/bottlerocket/${flavour}/${architecture}`;
  const parameters = [`${path}/${version.slice(1)}/image_id`, `${path}/latest/image_id`];
  return { ...build, name, family: 'Bottlerocket', ownerId: '092701018921', parameters };
}
