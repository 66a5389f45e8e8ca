import { z } from 'zod';
import type { ApiClient } from '../../../adapters/kubernetes/api-client.ts';
import { KubernetesCluster } from '../../../adapters/kubernetes/cluster.ts';
import { type ServedResource, servedResources } from '../../../adapters/kubernetes/discovery.ts';
import { hasCode } from '../../../adapters/kubernetes/failures.ts';
import { collectionPath } from '../../../adapters/kubernetes/paths.ts';
import type { Cluster, Query } from '../../../controllers/ports/cluster.ts';
import { KINDS, type Kind } from '../../../model/kinds.ts';
import { getOrCreate } from '../../../model/values/collections.ts';
import type { Diagnostics } from '../manifests/diagnostics.ts';
import type { SourceManifest } from '../manifests/manifests.ts';
import { type JsonObject, textAt } from '../manifests/values.ts';

export type OnProgress = (kind: string, objectsRead: number) => void;

const listSchema = z.object({ items: z.array(z.record(z.string(), z.unknown())).nullish() });

/** Lists a cluster's objects as the manifests that `kubectl get` would write. A kind that is not served has none. */
export class ClusterReader {
  readonly cluster: Cluster;
  readonly #api: ApiClient;
  readonly #diagnostics: Diagnostics;
  readonly #served = new Map<string, Promise<ServedResource[]>>();

  constructor(api: ApiClient, diagnostics: Diagnostics, onProgress?: OnProgress) {
    this.cluster = new KubernetesCluster(api, { onProgress });
    this.#api = api;
    this.#diagnostics = diagnostics;
  }

  /** A kind that the functions read too: in pages, and with only the fields that matter. */
  async list(kind: Kind, query?: Query): Promise<SourceManifest[]> {
    const { apiVersion } = KINDS[kind];
    if (!(await this.pluralOf(apiVersion, kind))) return [];
    const { items, unreadable } = await this.cluster.list(kind, query);
    for (const { namespace, name, problem } of unreadable) {
      this.#diagnostics.warn(() => `cluster: ${kind} ${namespace ? `${namespace}/` : ''}${name}: skipped: ${problem}`);
    }
    return items.map((item) => manifestOf(apiVersion, kind, item));
  }

  /** Any other kind, whole. */
  async listRaw(apiVersion: string, kind: string): Promise<SourceManifest[]> {
    const plural = await this.pluralOf(apiVersion, kind);
    if (!plural) return [];
    const path = collectionPath({ apiVersion, plural, namespaced: false });
    const { items } = listSchema.parse(await this.#api.request({ path }));
    return (items ?? []).map((item) => manifestOf(apiVersion, kind, item));
  }

  /** Asks discovery, which is open to all: a user with few rights is told 403 for a kind that does not exist. */
  async pluralOf(apiVersion: string, kind: string): Promise<string | undefined> {
    const resources = await getOrCreate(this.#served, apiVersion, () => servedResources(this.#api, apiVersion));
    return resources.find((resource) => resource.kind === kind)?.name;
  }

  /** Goes without what the user may not read, and says what that does to the plan. */
  async ifAllowed<T>(read: Promise<T>, what: string, consequence: string): Promise<T | undefined> {
    try {
      return await read;
    } catch (error) {
      if (!hasCode(error, 403)) throw error;
      this.#diagnostics.warn(() => `cluster: you may not read ${what}, so ${consequence}`);
      return undefined;
    }
  }
}

export function manifestOf(apiVersion: string, kind: string, value: JsonObject): SourceManifest {
  return { apiVersion, kind, name: textAt(value, ['metadata', 'name']), value, locate: () => 'cluster' };
}
