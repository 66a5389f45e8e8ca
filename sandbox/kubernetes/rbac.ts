import { z } from 'zod';
import { type Cluster, ClusterError, type Patch, type Ref } from '../../lib/controllers/ports/cluster.ts';
import { apiGroupOf, KINDS, type Kind } from '../../lib/model/kinds.ts';
import { type KubernetesObject, metadataSchema } from '../../lib/model/objects/meta.ts';
import { API_VERSION } from '../../lib/model/values/names.ts';

const names = z.array(z.string());
const ruleSchema = z.object({ apiGroups: names, resources: names, verbs: names, resourceNames: names.optional() });
const namedSchema = z.object({ kind: z.string(), name: z.string() });

const roleSchema = z.object({
  kind: z.enum(['Role', 'ClusterRole']),
  metadata: metadataSchema,
  rules: z.array(ruleSchema),
});

const bindingSchema = z.object({
  kind: z.enum(['RoleBinding', 'ClusterRoleBinding']),
  metadata: metadataSchema,
  roleRef: namedSchema,
  subjects: z.array(namedSchema),
});

/** A rule of a role, within the namespace of its binding if that has one. */
export type Grant = z.infer<typeof ruleSchema> & { namespace?: string };

/** What the roles and bindings among `manifests` allow a caller. */
export function grantsOf(manifests: readonly unknown[], caller: { user?: string; groups: readonly string[] }): Grant[] {
  const roles = manifests.flatMap((manifest) => roleSchema.safeParse(manifest).data ?? []);
  const isCaller = ({ kind, name }: z.infer<typeof namedSchema>): boolean =>
    kind === 'Group' ? caller.groups.includes(name) : kind === 'User' && name === caller.user;
  return manifests
    .flatMap((manifest) => bindingSchema.safeParse(manifest).data ?? [])
    .filter(({ subjects }) => subjects.some(isCaller))
    .flatMap(({ roleRef, metadata: { namespace } }) =>
      roles
        .filter(({ kind, metadata }) => kind === roleRef.kind && metadata.name === roleRef.name)
        .filter(({ kind, metadata }) => kind === 'ClusterRole' || metadata.namespace === namespace)
        .flatMap(({ rules }) => rules.map((rule) => ({ ...rule, namespace }))),
    );
}

/** A view of a cluster that answers `Forbidden` wherever the real adapter would meet it. */
export function restrictedCluster(cluster: Cluster, grants: readonly Grant[]): Cluster {
  const authorize = (verb: string, kind: Kind, { name, namespace }: Partial<Ref>, subresource?: string): void => {
    const resource = subresource ? `${KINDS[kind].plural}/${subresource}` : KINDS[kind].plural;
    const scope = KINDS[kind].namespaced ? namespace : undefined;
    const allows = (grant: Grant): boolean =>
      has(grant.verbs, verb) &&
      has(grant.resources, resource) &&
      has(grant.apiGroups, apiGroupOf(KINDS[kind].apiVersion)) &&
      (!grant.namespace || grant.namespace === scope) &&
      (!grant.resourceNames?.length || grant.resourceNames.includes(name ?? ''));
    if (grants.some(allows)) return;
    const where = scope ? `in the namespace ${scope}` : 'at the cluster scope';
    throw new ClusterError('Forbidden', `No role allows this caller to ${verb} ${resource} ${where}`);
  };
  return {
    async get(kind, ref) {
      authorize('get', kind, withNamespace(ref));
      return cluster.get(kind, ref);
    },
    async list(kind, query = {}) {
      authorize('list', kind, query);
      return cluster.list(kind, query);
    },
    async follow(kind, query = {}, onChange = undefined) {
      for (const verb of ['list', 'watch']) authorize(verb, kind, query);
      return cluster.follow(kind, query, onChange);
    },
    async create(kind, object) {
      // The name of a new object is not in the URL, so `resourceNames` can never allow it.
      authorize('create', kind, { namespace: withNamespace(object.metadata).namespace });
      return cluster.create(kind, object);
    },
    async patch(kind, ref, patch) {
      authorize('patch', kind, withNamespace(ref));
      return cluster.patch(kind, ref, patch);
    },
    async patchStatus(kind, ref, patch) {
      const { uid } = (patch as Patch<KubernetesObject>).metadata ?? {};
      if (KINDS[kind].apiVersion === API_VERSION && uid) authorize('get', kind, ref);
      authorize('patch', kind, withNamespace(ref), 'status');
      return cluster.patchStatus(kind, ref, patch);
    },
    async delete(kind, ref, options) {
      authorize('delete', kind, withNamespace(ref));
      return cluster.delete(kind, ref, options);
    },
    async evict(pod) {
      authorize('create', 'Pod', withNamespace(pod.metadata), 'eviction');
      return cluster.evict(pod);
    },
    async dryRunEviction(pod) {
      authorize('create', 'Pod', withNamespace(pod.metadata), 'eviction');
      return cluster.dryRunEviction(pod);
    },
    async bind(pod, nodeName) {
      authorize('create', 'Pod', withNamespace(pod.metadata), 'binding');
      return cluster.bind(pod, nodeName);
    },
  };
}

function has(allowed: readonly string[], wanted: string): boolean {
  return allowed.includes(wanted) || allowed.includes('*');
}

function withNamespace({ name, namespace }: Ref): Ref {
  return { name, namespace: namespace || 'default' };
}
