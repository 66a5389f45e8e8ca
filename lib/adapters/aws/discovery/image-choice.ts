import type { Image } from '@aws-sdk/client-ec2';
import type { AmiFamily, ResolvedTemplate } from '../../../model/api/node-template.ts';
import { misconfigured } from '../api/template-error.ts';
import {
  ARCHITECTURES,
  DRIVERS,
  type Driver,
  driverOf,
  kubeletMinorOf,
  operatingSystemOf,
  requirementsOf,
} from './image-traits.ts';

interface ImageCriteria {
  family: AmiFamily;
  /** The control plane's, such as `1.34`. */
  version: string;
  now: number;
}

/** Chooses for each architecture the newest image with each accelerator driver, and the newest for all other types. */
export function chooseImages(matched: readonly Image[], criteria: ImageCriteria): ResolvedTemplate['amis'] {
  const ranked = matched.filter(hasId).sort(
    (a, b) =>
      Number(isDeprecated(a, criteria)) - Number(isDeprecated(b, criteria)) ||
      // Version before date: AWS rebuilds all versions together, so the newest image may be for the oldest version.
      minorOf(b, criteria) - minorOf(a, criteria) ||
      createdAt(b) - createdAt(a) ||
      a.ImageId.localeCompare(b.ImageId),
  );
  const usable = ranked.filter((image) => !whyUnusable(image, criteria));
  const [best] = ranked;
  if (best && usable.length === 0) {
    const problem = `${best.ImageId} (${best.Name}) ${whyUnusable(best, criteria)}`;
    throw misconfigured('amiSelectorTerms', `no image that matches can be used: ${problem}`);
  }

  return ARCHITECTURES.flatMap((architecture) => {
    const images = usable.filter((image) => image.Architecture === architecture);
    const newestWith = (driver?: Driver): Image | undefined => images.find((image) => driverOf(image) === driver);
    const general = newestWith(undefined) ?? images[0];
    const entry = (image: Image | undefined, driver?: Driver): ResolvedTemplate['amis'] =>
      image?.ImageId
        ? [{ id: image.ImageId, name: image.Name, requirements: requirementsOf(architecture, driver) }]
        : [];
    const special = DRIVERS.filter((driver) => newestWith(driver) !== general);
    return [...special.flatMap((driver) => entry(newestWith(driver), driver)), ...entry(general)];
  });
}

function hasId(image: Image): image is Image & { ImageId: string } {
  return image.ImageId !== undefined;
}

function createdAt({ CreationDate }: Image): number {
  return CreationDate ? Date.parse(CreationDate) : 0;
}

function isDeprecated({ DeprecationTime }: Image, { now }: ImageCriteria): boolean {
  return DeprecationTime !== undefined && Date.parse(DeprecationTime) <= now;
}

/** An image whose kubelet version is unknown is assumed to match the control plane. */
function minorOf(image: Image, { version }: ImageCriteria): number {
  return kubeletMinorOf(image) ?? Number(version.split('.')[1]);
}

function whyUnusable(image: Image, criteria: ImageCriteria): string | undefined {
  const { family, version } = criteria;
  const system = operatingSystemOf(image);
  const minor = minorOf(image, criteria);
  if (!ARCHITECTURES.some((architecture) => architecture === image.Architecture)) return `is for ${image.Architecture}`;
  if (system === 'Windows') return 'is Windows, which is not supported';
  if (system && family !== 'Custom' && system !== family) return `is ${system}, but spec.amiFamily is ${family}`;
  if (minor > Number(version.split('.')[1])) return `has kubelet 1.${minor}, newer than the control plane's ${version}`;
  return undefined;
}
