import type { Filter, Tag } from '@aws-sdk/client-ec2';
import type { LaunchIntent } from '../../../controllers/ports/cloud.ts';
import type { Labels } from '../../../model/objects/meta.ts';
import { TAG } from '../../../model/values/names.ts';

/** The tags of a launch template and of everything launched from it. Ours come last, to override the user's. */
export function sharedTags({ cluster, node, template }: LaunchIntent): Labels {
  return {
    ...template.spec.tags,
    [`kubernetes.io/cluster/${cluster.name}`]: 'owned',
    [TAG.cluster]: cluster.name,
    [TAG.clusterCreatedAt]: cluster.createdAt,
    [TAG.provisioner]: node.provisioner,
  };
}

export function instanceTags(intent: LaunchIntent): Labels {
  return { Name: intent.claim, ...sharedTags(intent), [TAG.claim]: intent.claim };
}

/** Sorted, so that the order in which a user wrote them changes no digest. */
export function tagList(tags: Labels): Tag[] {
  return Object.keys(tags)
    .sort()
    .map((Key) => ({ Key, Value: tags[Key] }));
}

/** In EC2 a tag without a value has the empty string. */
export function tagRecord(tags: readonly Tag[] = []): Labels {
  return Object.fromEntries(tags.flatMap(({ Key, Value = '' }) => (Key ? [[Key, Value]] : [])));
}

/** Filters that must all match. Those with no value are left out. EC2 takes `*` and `?` as wildcards. */
export function filtersOf(fields: Record<string, string | string[] | undefined>, tags: Labels = {}): Filter[] {
  const wanted = [
    ...Object.entries(fields),
    ...Object.entries(tags).map(([key, value]) => [`tag:${key}`, value] as const),
  ];
  return wanted.flatMap(([Name, value]) => (value === undefined ? [] : [{ Name, Values: [value].flat() }]));
}
