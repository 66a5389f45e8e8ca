import { z } from 'zod';
import type { ApiClient } from './api-client.ts';
import { isNotServed } from './failures.ts';
import { versionPath } from './paths.ts';

const resourceSchema = z.object({
  name: z.string(),
  kind: z.string(),
  namespaced: z.boolean().default(false),
  verbs: z.array(z.string()).default([]),
});
const discoverySchema = z.object({ resources: z.array(resourceSchema) });

export type ServedResource = z.infer<typeof resourceSchema>;

/** The resources of one API version, without subresources. There are none if the version is not served. */
export async function servedResources(api: ApiClient, apiVersion: string): Promise<ServedResource[]> {
  try {
    const { resources } = discoverySchema.parse(await api.request({ path: versionPath(apiVersion) }));
    return resources.filter(({ name }) => !name.includes('/'));
  } catch (error) {
    // Every API server has the core group, so a server without it is not Kubernetes.
    if (isNotServed(error) && apiVersion !== 'v1') return [];
    throw error;
  }
}
