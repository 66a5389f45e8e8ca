import type { Image } from '@aws-sdk/client-ec2';
import type { AmiFamily, ResolvedTemplate } from '../../../model/api/node-template.ts';
import { misconfigured } from '../api/template-error.ts';
import {
  ARCHITECTURES,
  DRIVERS,
  type Driver,
  driverOf,
  kubeletMinorOf,
  requirementsOf,
  systemOf,
} from './image-traits.ts';

interface Setting {
  family: AmiFamily;
  /** The control plane's, such as `1.34`. */
  version: string;
  now: number;
}

/** Of the images that selectors matched: for each architecture, the newest with each driver and the newest for the rest. */
export function chooseImages(matched: readonly Image[], setting: Setting): ResolvedTemplate['amis'] {
  const ranked = matched.filter(hasId).sort(
    (a, b) =>
      Number(isDeprecated(a, setting)) - Number(isDeprecated(b, setting)) ||
      // AWS rebuilds every supported version at once, so the latest build alone could be of the oldest.
      minorOf(b, setting) - minorOf(a, setting) ||
      createdAt(b) - createdAt(a) ||
      a.ImageId.localeCompare(b.ImageId),
  );
  const usable = ranked.filter((image) => !objectionTo(image, setting));
  const [best] = ranked;
  if (best && usable.length === 0) {
    const problem = `${best.ImageId} (${best.Name}) ${objectionTo(best, setting)}`;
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

function isDeprecated({ DeprecationTime }: Image, { now }: Setting): boolean {
  return DeprecationTime !== undefined && Date.parse(DeprecationTime) <= now;
}

/** An image that does not say is taken to match the control plane. */
function minorOf(image: Image, { version }: Setting): number {
  return kubeletMinorOf(image) ?? Number(version.split('.')[1]);
}

function objectionTo(image: Image, setting: Setting): string | undefined {
  const { family, version } = setting;
  const system = systemOf(image);
  const minor = minorOf(image, setting);
  if (!ARCHITECTURES.some((architecture) => architecture === image.Architecture)) return `is for ${image.Architecture}`;
  if (system === 'Windows') return 'is Windows, which is not supported';
  if (system && family !== 'Custom' && system !== family) return `is ${system}, but spec.amiFamily is ${family}`;
  if (minor > Number(version.split('.')[1])) return `has kubelet 1.${minor}, newer than the control plane's ${version}`;
  return undefined;
}
