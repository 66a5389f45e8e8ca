import type { Image as ImageDescription } from '@aws-sdk/client-ec2';
import { z } from 'zod';
import type { Labels } from '../../../lib/model/objects/meta.ts';
import { timestamp } from '../../../lib/model/values/duration.ts';
import { type Actions, action } from '../core/action.ts';
import { ACCOUNT_ID, type AccountContext, stableId } from '../core/context.ts';
import { pageFields, paginate } from '../core/paging.ts';
import type { Parameters } from '../ssm/parameters.ts';
import { applyFilters, filtersSchema, refusePagedIds, selectByKey } from './filters.ts';
import { type Ec2Architecture, type ImageRelease, imagesOf, nthRelease, type PublicImage } from './releases.ts';
import { describeTags } from './tags.ts';

export interface Image {
  id: string;
  name: string;
  family: PublicImage['family'] | 'Custom';
  architecture: Ec2Architecture;
  variant: PublicImage['variant'];
  /** Of its kubelet. Unknown for an image that AWS did not publish. */
  kubernetesVersion?: string;
  ownerId: string;
  createdAt: string;
  tags: Labels;
}

const requestSchema = z.strictObject({
  ImageIds: z.array(z.string()).optional(),
  Owners: z.array(z.string().regex(/^(self|amazon|aws-marketplace|\d{12})$/, 'is not an owner')).optional(),
  // No image here is ever deprecated.
  IncludeDeprecated: z.boolean().optional(),
  Filters: filtersSchema,
  ...pageFields(5, 1000),
});

/** Machine images. Two releases of AL2023 and Bottlerocket exist from the start. */
export class Images {
  /** Oldest first. */
  readonly releases: ImageRelease[] = [];
  readonly #context: AccountContext;
  readonly #parameters: Parameters;
  readonly #byId = new Map<string, Image>();

  constructor(context: AccountContext, parameters: Parameters) {
    this.#context = context;
    this.#parameters = parameters;
    this.publishRelease();
    this.publishRelease();
  }

  /** Publishes newer AL2023 and Bottlerocket images, and points the `recommended` and `latest` parameters at them. */
  publishRelease(): ImageRelease {
    const release = nthRelease(this.releases.length);
    this.releases.push(release);
    for (const { parameters, ...image } of imagesOf(release)) {
      const { id } = this.#register({ ...image, createdAt: release.createdAt, tags: {} });
      for (const name of parameters) this.#parameters.put(name, id);
    }
    return release;
  }

  /** Adds an image that is not AWS's. `owner` is an account id, by default this account's. */
  add(options: { name: string; architecture: Ec2Architecture; owner?: string; tags?: Labels }): Image {
    const { name, architecture, owner = ACCOUNT_ID, tags = {} } = options;
    const createdAt = timestamp(this.#context.clock.now());
    return this.#register({
      name,
      architecture,
      family: 'Custom',
      variant: 'standard',
      ownerId: owner,
      createdAt,
      tags,
    });
  }

  get(id: string): Image | undefined {
    return this.#byId.get(id);
  }

  all(): Image[] {
    return [...this.#byId.values()];
  }

  actions(): Actions {
    return {
      DescribeImages: action(requestSchema, (input, caller) => {
        caller.authorize();
        refusePagedIds(input.ImageIds, input.MaxResults);
        const named = selectByKey(this.all(), input.ImageIds, ({ id }) => id, 'InvalidAMIID.NotFound');
        const owned = named.filter((image) => input.Owners?.some((owner) => isOwnedBy(image, owner)) ?? true);
        const matching = applyFilters(owned, input.Filters, FILTERS, ({ tags }) => tags);
        const { page, NextToken } = paginate(this.#context, matching, input);
        return { Images: page.map(describeImage), NextToken };
      }),
    };
  }

  #register(fields: Omit<Image, 'id'>): Image {
    const image = { ...fields, id: stableId('ami', `${fields.ownerId}/${fields.name}`) };
    this.#byId.set(image.id, image);
    return image;
  }
}

const FILTERS: Record<string, (image: Image) => string | undefined> = {
  'image-id': ({ id }) => id,
  name: ({ name }) => name,
  state: () => 'available',
};

/** The size of the snapshot behind each of an image's disks, in GiB. A volume cannot be smaller. */
export function snapshotSizesGiB({ family }: Image): Record<string, number> {
  return family === 'Bottlerocket' ? { '/dev/xvda': 2, '/dev/xvdb': 1 } : { '/dev/xvda': 20 };
}

function ownerAlias({ family }: Image): string | undefined {
  return family === 'Custom' ? undefined : 'amazon';
}

function isOwnedBy(image: Image, owner: string): boolean {
  return image.ownerId === (owner === 'self' ? ACCOUNT_ID : owner) || ownerAlias(image) === owner;
}

function describeImage(image: Image): ImageDescription {
  return {
    ImageId: image.id,
    Name: image.name,
    Architecture: image.architecture,
    OwnerId: image.ownerId,
    ImageOwnerAlias: ownerAlias(image),
    CreationDate: image.createdAt,
    State: 'available',
    PlatformDetails: 'Linux/UNIX',
    RootDeviceType: 'ebs',
    RootDeviceName: '/dev/xvda',
    BlockDeviceMappings: Object.entries(snapshotSizesGiB(image)).map(([DeviceName, VolumeSize]) => ({
      DeviceName,
      Ebs: { VolumeSize },
    })),
    Tags: describeTags(image.tags),
  };
}
