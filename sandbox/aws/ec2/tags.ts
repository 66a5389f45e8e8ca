import type { Tag } from '@aws-sdk/client-ec2';
import { z } from 'zod';
import type { Labels } from '../../../lib/model/objects/meta.ts';
import type { Access } from '../core/action.ts';
import { AwsError } from '../core/errors.ts';
import type { RequestContext } from '../core/policy-condition.ts';

const MAX_TAGS = 50;

export const tagKeySchema = z
  .string()
  .min(1)
  .max(128)
  .refine((key) => !isReserved(key), "tag keys that start with 'aws:' are reserved");

export const tagsSchema = z
  .array(z.strictObject({ Key: tagKeySchema, Value: z.string().max(256).default('') }))
  .min(1)
  .refine((tags) => new Set(tags.map(({ Key }) => Key)).size === tags.length, 'a tag key is repeated')
  .transform((tags): Labels => Object.fromEntries(tags.map(({ Key, Value }) => [Key, Value])));

/** `TagSpecifications`, read as tags by resource type. */
export function tagSpecificationsSchema<const Kind extends string>(
  ...kinds: Kind[]
): z.ZodType<Partial<Record<Kind, Labels>>> {
  return z
    .array(z.strictObject({ ResourceType: z.literal(kinds), Tags: tagsSchema }))
    .refine(
      (list) => new Set(list.map((entry) => entry.ResourceType)).size === list.length,
      'a resource type is repeated',
    )
    .default([])
    .transform((list) => {
      const byKind: Partial<Record<Kind, Labels>> = {};
      for (const { ResourceType, Tags } of list) byKind[ResourceType] = Tags;
      return byKind;
    });
}

function isReserved(key: string): boolean {
  return key.toLowerCase().startsWith('aws:');
}

export function checkTagCount(tags: Labels = {}): void {
  if (Object.keys(tags).filter((key) => !isReserved(key)).length > MAX_TAGS) {
    throw new AwsError('TagLimitExceeded', `A resource can have at most ${MAX_TAGS} tags.`);
  }
}

export function describeTags(tags: Labels): Tag[] | undefined {
  const list = Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
  return list.length > 0 ? list : undefined;
}

/** The condition keys of tags that a request sets. */
export function requestTagKeys(tags: Labels = {}): RequestContext {
  const requestContext: Record<string, string | string[]> = { 'aws:TagKeys': Object.keys(tags) };
  for (const [key, value] of Object.entries(tags)) requestContext[`aws:RequestTag/${key}`] = value;
  return requestContext;
}

/** The condition keys of tags that a resource has. */
export function resourceTagKeys(tags: Labels): RequestContext {
  const requestContext: Record<string, string> = {};
  for (const [key, value] of Object.entries(tags)) {
    requestContext[`aws:ResourceTag/${key}`] = value;
    requestContext[`ec2:ResourceTag/${key}`] = value;
  }
  return requestContext;
}

/** What it takes to create a resource: the operation itself and, if the resource is born with tags, CreateTags. */
export function accessToCreate(operation: string, resource: string, tags: Labels = {}): Access[] {
  const requestContext = requestTagKeys(tags);
  const create = { action: `ec2:${operation}`, resource, requestContext };
  if (Object.keys(tags).length === 0) return [create];
  return [
    create,
    { action: 'ec2:CreateTags', resource, requestContext: { ...requestContext, 'ec2:CreateAction': operation } },
  ];
}
