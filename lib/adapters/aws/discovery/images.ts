import { DescribeImagesCommand, type DescribeImagesRequest, type Image } from '@aws-sdk/client-ec2';
import { GetParameterCommand } from '@aws-sdk/client-ssm';
import { amiFamilyOf, type NodeTemplateSpec, type ResolvedTemplate } from '../../../model/api/node-template.ts';
import { indexBy } from '../../../model/values/collections.ts';
import type { Gateway } from '../api/gateway.ts';
import { filtersOf } from '../api/tags.ts';
import { misconfigured } from '../api/template-error.ts';
import { variantsOf } from './image-aliases.ts';
import { chooseImages } from './image-choice.ts';

type AmiSelectorTerm = NodeTemplateSpec['amiSelectorTerms'][number];
type Amis = ResolvedTemplate['amis'];

/** Anyone can publish an image under any name. */
const TRUSTED_OWNERS = ['self', 'amazon'];

export async function resolveImages(gateway: Gateway, spec: NodeTemplateSpec, version: string): Promise<Amis> {
  const terms = spec.amiSelectorTerms;
  const alias = terms[0]?.alias;
  if (alias) return imagesOfAlias(gateway, alias, version);

  const matched = (await Promise.all(terms.map((term) => imagesOfTerm(gateway, term)))).flat();
  if (matched.length > 0)
    return chooseImages(matched, { family: amiFamilyOf(spec), version, now: gateway.clock.now() });
  const hint = terms.some(({ name, owner }) => name && !owner)
    ? "; a name with no owner finds only your images and Amazon's"
    : '';
  throw misconfigured('amiSelectorTerms', `no available image matches ${JSON.stringify(terms)}${hint}`);
}

/** Skips the variants that a release does not have. */
async function imagesOfAlias(gateway: Gateway, alias: string, version: string): Promise<Amis> {
  const variants = variantsOf(alias, version);
  const ids = await Promise.all(variants.map(({ parameter }) => readParameter(gateway, parameter)));
  const published = ids.filter((id) => id !== undefined);
  const images = published.length > 0 ? await describeImages(gateway, { 'image-id': published }) : [];
  const byId = indexBy(images, ({ ImageId }) => ImageId);
  const amis = variants.flatMap(({ requirements }, index) => {
    const image = byId.get(ids[index]);
    return image?.ImageId ? [{ id: image.ImageId, name: image.Name, requirements }] : [];
  });
  if (amis.length > 0) return amis;
  throw misconfigured(
    'amiSelectorTerms',
    `${alias} has no image for Kubernetes ${version} (see ${variants[0]?.parameter})`,
  );
}

async function imagesOfTerm(
  gateway: Gateway,
  { id, name, owner, tags, ssmParameter }: AmiSelectorTerm,
): Promise<Image[]> {
  if (ssmParameter) {
    const stored = await readParameter(gateway, ssmParameter);
    if (stored === undefined) return [];
    // The value stays out of the message: a mistyped name may have reached something private.
    if (!/^ami-[0-9a-f]+$/.test(stored)) throw misconfigured('amiSelectorTerms', `${ssmParameter} holds no image id`);
    return describeImages(gateway, { 'image-id': stored });
  }
  // Ids are unique and tags are private to an account, so only a bare name needs its owners limited.
  const defaultOwners = id || tags ? undefined : TRUSTED_OWNERS;
  return describeImages(gateway, { 'image-id': id, name }, { tags, Owners: owner ? [owner] : defaultOwners });
}

function describeImages(
  gateway: Gateway,
  fields: Parameters<typeof filtersOf>[0],
  { tags, Owners }: Pick<AmiSelectorTerm, 'tags'> & Pick<DescribeImagesRequest, 'Owners'> = {},
): Promise<Image[]> {
  const query = { Owners, Filters: filtersOf({ ...fields, state: 'available' }, tags), IncludeDeprecated: true };
  return gateway.list(
    'ec2:DescribeImages',
    ({ ec2 }, NextToken) => ec2.send(new DescribeImagesCommand({ ...query, MaxResults: 1000, NextToken })),
    (page) => page.Images,
  );
}

async function readParameter(gateway: Gateway, Name: string): Promise<string | undefined> {
  const response = await gateway.callIgnoring('ParameterNotFound', 'ssm:GetParameter', ({ ssm }) =>
    ssm.send(new GetParameterCommand({ Name })),
  );
  return response?.Parameter?.Value;
}
