import { ClusterError, type Ref } from '../../controllers/ports/cluster.ts';

/** Where the API serves a kind. */
export interface ApiResource {
  apiVersion: string;
  plural: string;
  namespaced: boolean;
}

export function versionPath(apiVersion: string): string {
  return `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`;
}

/** With no namespace, the collection spans all of them. */
export function collectionPath({ apiVersion, plural, namespaced }: ApiResource, namespace?: string): string {
  const scope = namespaced && namespace ? `/namespaces/${segment(namespace)}` : '';
  return `${versionPath(apiVersion)}${scope}/${plural}`;
}

export function objectPath(resource: ApiResource, { name, namespace }: Ref): string {
  return `${collectionPath(resource, namespace || 'default')}/${segment(name)}`;
}

/** Names arrive in hints, which anyone may forge, and an empty one would address the whole collection. */
function segment(name: string): string {
  if (/^\.{0,2}$|[/%]/.test(name)) throw new ClusterError('Invalid', `${JSON.stringify(name)} cannot name an object`);
  return encodeURIComponent(name);
}
