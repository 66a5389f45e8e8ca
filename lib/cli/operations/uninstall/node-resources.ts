import { isInstanceOf } from '../../../controllers/nodeclaim/lookup.ts';
import { VISIBLE_WITHIN_MS } from '../../../controllers/nodeclaim/predicates.ts';
import type { Cloud, Instance, LaunchTemplate } from '../../../controllers/ports/cloud.ts';
import type { Listing } from '../../../controllers/ports/cluster.ts';
import type { Operator } from '../../../controllers/ports/operator.ts';
import { ageMs } from '../../../controllers/shared/age.ts';
import { hasFinalizer } from '../../../controllers/shared/writes.ts';
import { isAlive } from '../../../controllers/sweep/reaping.ts';
import type { NodeClaim } from '../../../model/api/node-claim.ts';
import type { Provisioner } from '../../../model/api/provisioner.ts';
import { KINDS, type ObjectOf } from '../../../model/kinds.ts';
import type { Labels } from '../../../model/objects/meta.ts';
import { instanceIdOf, type Node } from '../../../model/objects/node.ts';
import { GROUP, TAG } from '../../../model/values/names.ts';

/** The sides of an installation that can be reached. */
export interface Connections {
  hasApiServer: boolean;
  cloud?: Cloud;
}

/** Dovetail's nodes, in each of their three forms, and what bought them. */
export interface NodeResources {
  provisioners: Listing<Provisioner>;
  claims: Listing<NodeClaim>;
  nodes: Node[];
  /** Terminated ones too. */
  instances: Instance[];
}

export async function readNodeResources(
  operator: Operator,
  { hasApiServer, cloud }: Connections,
): Promise<NodeResources> {
  const none = { items: [], unreadable: [] };
  const [provisioners, claims, nodes] = hasApiServer
    ? await Promise.all([
        listOwn(operator, 'Provisioner'),
        listOwn(operator, 'NodeClaim'),
        operator.cluster.list('Node'),
      ])
    : [none, none, none];
  const instances = ((await cloud?.listInstances()) ?? []).filter(isLaunchedByUs);
  const ids = new Set<string | undefined>(instances.map(({ id }) => id));
  const isOurs = (node: Node): boolean => hasFinalizer(node) || ids.has(instanceIdOf(node));
  return { provisioners, claims, nodes: nodes.items.filter(isOurs), instances };
}

export async function readLaunchTemplates({ cloud }: Connections): Promise<LaunchTemplate[]> {
  return ((await cloud?.listLaunchTemplates()) ?? []).filter(isLaunchedByUs);
}

/** An earlier run may have got as far as some of the CRDs. */
export async function isCrdInstalled(
  { objects, shipped }: Operator,
  kind: 'Provisioner' | 'NodeClaim' | 'Settings',
): Promise<boolean> {
  const definition = shipped.find(({ metadata }) => metadata.name === `${KINDS[kind].plural}.${GROUP}`);
  return definition !== undefined && (await objects.get(definition)) !== undefined;
}

export function namesIn({ items, unreadable }: Listing<Provisioner | NodeClaim>): string[] {
  return [...items.map(({ metadata }) => metadata), ...unreadable].map(({ name }) => name);
}

/** The claims, and the running nodes that have lost theirs. Each may hold pods, so each needs a drain. */
export function nodesToDrain({ claims, nodes, instances }: NodeResources): string[] {
  const unclaimed = instances.filter(
    (each) => isAlive(each) && !claims.items.some((claim) => isInstanceOf(claim, each)),
  );
  const hosts = nodes.filter((node) => unclaimed.some(({ id }) => id === instanceIdOf(node)));
  return [...namesIn(claims), ...hosts.map(({ metadata }) => metadata.name)];
}

/** The claims that may have an instance which EC2 does not show yet. To forget one would leak it. */
export function claimsWithUnseenInstances({ claims, instances }: NodeResources, now: number): NodeClaim[] {
  return claims.items.filter((claim) => {
    const { instance, launch, terminatedAt } = claim.status;
    const since = instance?.launchedAt ?? launch?.attemptedAt;
    const mayBeHidden = since !== undefined && !terminatedAt && ageMs(since, now) <= VISIBLE_WITHIN_MS;
    return mayBeHidden && !instances.some((each) => isInstanceOf(claim, each));
  });
}

/** Listings go by the cluster's tag, which anyone may have copied. Only a launch of ours sets these as well. */
function isLaunchedByUs({ tags }: { tags: Labels }): boolean {
  return tags[TAG.clusterCreatedAt] !== undefined && tags[TAG.provisioner] !== undefined;
}

async function listOwn<K extends 'Provisioner' | 'NodeClaim'>(
  operator: Operator,
  kind: K,
): Promise<Listing<ObjectOf<K>>> {
  return (await isCrdInstalled(operator, kind)) ? operator.cluster.list(kind) : { items: [], unreadable: [] };
}
