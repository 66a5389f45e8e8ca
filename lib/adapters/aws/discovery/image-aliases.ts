import { ARCHITECTURES, DRIVERS, type ImageRequirements, requirementsOf } from './image-traits.ts';

/** One of the images that an alias stands for, and the public SSM parameter that holds its id. */
interface AliasVariant {
  parameter: string;
  requirements: ImageRequirements;
}

/** Each path holds the cluster's own version, so an alias never yields a kubelet newer than the control plane. */
export function variantsOf(alias: string, kubernetes: string): AliasVariant[] {
  const [family, release = 'latest'] = alias.split('@');
  return family === 'bottlerocket' ? bottlerocket(release, kubernetes) : al2023(release, kubernetes);
}

function al2023(release: string, kubernetes: string): AliasVariant[] {
  return ARCHITECTURES.flatMap((architecture) => {
    const parameter = (variant: string): string => {
      const pinned = `amazon-eks-node-al2023-${architecture}-${variant}-${kubernetes}-${release}`;
      const folder = `/aws/service/eks/optimized-ami/${kubernetes}/amazon-linux-2023/${architecture}/${variant}`;
      return `${folder}/${release === 'latest' ? 'recommended' : pinned}/image_id`;
    };
    const drivers = DRIVERS.filter((driver) => driver !== 'neuron' || architecture === 'x86_64');
    return [
      { parameter: parameter('standard'), requirements: requirementsOf(architecture, undefined, DRIVERS) },
      ...drivers.map((driver) => ({
        parameter: parameter(driver),
        requirements: requirementsOf(architecture, driver),
      })),
    ];
  });
}

/** Bottlerocket's plain variant holds the Neuron driver. */
function bottlerocket(release: string, kubernetes: string): AliasVariant[] {
  return ARCHITECTURES.flatMap((architecture) => {
    const parameter = (suffix: string): string =>
      `/aws/service/bottlerocket/aws-k8s-${kubernetes}${suffix}/${architecture}/${release.replace(/^v/, '')}/image_id`;
    return [
      { parameter: parameter(''), requirements: requirementsOf(architecture, undefined, ['nvidia']) },
      { parameter: parameter('-nvidia'), requirements: requirementsOf(architecture, 'nvidia') },
    ];
  });
}
