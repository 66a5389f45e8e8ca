import { z } from 'zod';
import type { AnyObject, Objects } from '../../controllers/ports/operator.ts';
import { metadataSchema } from '../../model/objects/meta.ts';
import type { ApiClient } from './api-client.ts';
import { servedResources } from './discovery.ts';
import { hasCode, ignoring, isNotFound, isNotServed } from './failures.ts';
import { type ApiResource, collectionPath, objectPath } from './paths.ts';

const objectSchema = z.looseObject({ metadata: metadataSchema });
const listSchema = z.object({ items: z.array(objectSchema).nullish() });
const groupsSchema = z.object({
  groups: z.array(z.object({ preferredVersion: z.object({ groupVersion: z.string() }) })),
});

/** The `Objects` port over a real API server. Its lists are short, so they are not paged. */
export function kubernetesObjects(api: ApiClient): Objects {
  async function list(apiVersion: string, kind: string, path: string, labelSelector?: string): Promise<AnyObject[]> {
    const { items } = listSchema.parse(await api.request({ path, query: { labelSelector } }));
    return (items ?? []).map((item) => ({ ...item, apiVersion, kind }));
  }

  async function contentsIn(apiVersion: string, namespace: string): Promise<AnyObject[]> {
    // An aggregated API, such as metrics-server's, is unavailable once the nodes that ran it are gone.
    const served = await servedResources(api, apiVersion).catch(ignoring((error) => hasCode(error, 503)));
    const deletable = (served ?? []).filter(
      ({ namespaced, verbs }) => namespaced && verbs.includes('list') && verbs.includes('delete'),
    );
    const lists = deletable.map(({ name: plural, kind }) =>
      list(apiVersion, kind, collectionPath({ apiVersion, plural, namespaced: true }, namespace)),
    );
    return (await Promise.all(lists)).flat();
  }

  return {
    async serverVersion() {
      // /version needs no credentials, so /api is requested first to check them.
      await api.request({ path: '/api' });
      return z.object({ gitVersion: z.string() }).parse(await api.request({ path: '/version' })).gitVersion;
    },
    async get({ apiVersion, kind, metadata }) {
      const path = objectPath(resourceOf(apiVersion, kind, metadata.namespace), metadata);
      const stored = await api.request({ path }).catch(ignoring(isNotFound));
      return stored === undefined ? undefined : { ...objectSchema.parse(stored), apiVersion, kind };
    },
    async list(apiVersion, kind, labelSelector) {
      const path = collectionPath(resourceOf(apiVersion, kind));
      return (await list(apiVersion, kind, path, labelSelector).catch(ignoring(isNotServed))) ?? [];
    },
    async create(body) {
      const { apiVersion, kind, metadata } = body;
      const path = collectionPath(resourceOf(apiVersion, kind, metadata.namespace), metadata.namespace);
      return { ...objectSchema.parse(await api.request({ method: 'POST', path, body })), apiVersion, kind };
    },
    async delete({ apiVersion, kind, metadata }) {
      const path = objectPath(resourceOf(apiVersion, kind, metadata.namespace), metadata);
      const body = { preconditions: { uid: metadata.uid } };
      await api.request({ method: 'DELETE', path, body }).catch(ignoring(isNotFound));
    },
    async contentsOf(namespace) {
      const { groups } = groupsSchema.parse(await api.request({ path: '/apis' }));
      const versions = ['v1', ...groups.map(({ preferredVersion }) => preferredVersion.groupVersion)];
      return (await Promise.all(versions.map((apiVersion) => contentsIn(apiVersion, namespace)))).flat();
    },
  };
}

/** Every kind that is asked for by name has a regular English plural, as in `roles` and `policies`. */
function resourceOf(apiVersion: string, kind: string, namespace?: string): ApiResource {
  return { apiVersion, plural: `${kind.toLowerCase().replace(/y$/, 'ie')}s`, namespaced: namespace !== undefined };
}
