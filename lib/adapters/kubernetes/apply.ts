import { z } from 'zod';
import { ClusterError } from '../../controllers/ports/cluster.ts';
import type { ApiClient } from './api-client.ts';
import { servedResources } from './discovery.ts';
import { type ApiResource, objectPath } from './paths.ts';

const SERVED_WITHIN_MS = 15_000;
const POLL_MS = 100;

export interface AppliedObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string };
}

const definitionSchema = z.object({
  spec: z.object({
    group: z.string(),
    names: z.object({ kind: z.string() }),
    versions: z.array(z.object({ name: z.string(), served: z.boolean() })),
  }),
});

/** Server-side applies the objects in order, forcing conflicts. Waits for each CRD to be served before going on. */
export async function apply(api: ApiClient, manifests: readonly AppliedObject[]): Promise<void> {
  for (const manifest of manifests) {
    const { apiVersion, kind, metadata } = manifest;
    const resource = await discover(api, apiVersion, kind);
    if (!resource) throw new ClusterError('Invalid', `Cannot apply ${metadata.name}: no ${kind} in ${apiVersion}`);
    const stored = await api.request({
      method: 'PATCH',
      path: objectPath(resource, metadata),
      query: { fieldManager: 'dovetail', force: true },
      body: manifest,
      contentType: 'application/apply-patch+yaml',
    });
    if (kind === 'CustomResourceDefinition') await untilServed(api, definitionSchema.parse(stored));
  }
}

async function discover(api: ApiClient, apiVersion: string, kind: string): Promise<ApiResource | undefined> {
  const found = (await servedResources(api, apiVersion)).find((resource) => resource.kind === kind);
  return found && { apiVersion, plural: found.name, namespaced: found.namespaced };
}

async function untilServed(api: ApiClient, { spec }: z.infer<typeof definitionSchema>): Promise<void> {
  const deadline = api.clock.now() + SERVED_WITHIN_MS;
  for (const { name } of spec.versions.filter(({ served }) => served)) {
    while (!(await discover(api, `${spec.group}/${name}`, spec.names.kind))) {
      if (api.clock.now() > deadline) {
        throw new ClusterError('Unavailable', `The CRD of ${spec.names.kind} was accepted, but is not being served`);
      }
      await api.clock.sleep(POLL_MS);
    }
  }
}
