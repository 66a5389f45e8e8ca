import { ClusterError, type Query } from '../../lib/controllers/ports/cluster.ts';
import { KINDS, type Kind, type ObjectOf } from '../../lib/model/kinds.ts';
import { type KubernetesObject, namespaceOf } from '../../lib/model/objects/meta.ts';
import { byLabel, byNodeName } from './indexes.ts';
import { type ObjectStore, storageKey } from './store.ts';

type ObjectPredicate = (object: KubernetesObject) => boolean;

const TERM = /^(!?)([\w./-]+)(?:\s*(!=|==?)\s*([\w.:/-]*))?$/;

/** The API server selects by these fields only, besides name and namespace. */
const SELECTABLE: Partial<Record<Kind, string[]>> = {
  Pod: ['spec.nodeName', 'status.phase', 'status.nominatedNodeName'],
  Event: ['reason', 'type', ...['kind', 'namespace', 'name', 'uid'].map((field) => `involvedObject.${field}`)],
};

export function matcherOf(kind: Kind, { namespace, labelSelector, fieldSelector }: Query): ObjectPredicate {
  const tests = [
    ...termsOf(labelSelector).map(labelTest),
    ...termsOf(fieldSelector).map((term) => fieldTest(kind, term)),
  ];
  if (namespace && KINDS[kind].namespaced) tests.push((object) => namespaceOf(object) === namespace);
  return (object) => tests.every((test) => test(object));
}

/** Lists what a query selects, in etcd's order. Where the query names a node or a label's value, an index is used. */
export function listerOf<K extends Kind>(store: ObjectStore, kind: K, query: Query): () => ObjectOf<K>[] {
  if (!query.namespace && !query.labelSelector && !query.fieldSelector) return () => store.sorted(kind);
  const matches = matcherOf(kind, query);
  const nodeName = equalitiesIn(query.fieldSelector).find(({ key }) => key === 'spec.nodeName')?.value;
  const [label] = equalitiesIn(query.labelSelector);
  const inOrder = (candidates: ObjectOf<K>[]): ObjectOf<K>[] =>
    candidates.filter(matches).sort((a, b) => (storageKey(kind, a.metadata) < storageKey(kind, b.metadata) ? -1 : 1));
  if (nodeName !== undefined)
    return () => inOrder(store.where('Pod', byNodeName, nodeName || undefined) as ObjectOf<K>[]);
  if (label) return () => inOrder(store.where(kind, byLabel(label.key), label.value));
  return () => store.sorted(kind).filter(matches);
}

function equalitiesIn(selector: string | undefined): { key: string; value?: string }[] {
  return termsOf(selector).flatMap((term) => {
    const [, , key, operator, value] = TERM.exec(term) ?? [];
    return key && operator?.startsWith('=') ? [{ key, value }] : [];
  });
}

function termsOf(selector: string | undefined): string[] {
  return selector ? selector.split(',').map((term) => term.trim()) : [];
}

function labelTest(term: string): ObjectPredicate {
  const [, not, key, operator, value] = TERM.exec(term) ?? [];
  if (!key || (not && operator)) throw new ClusterError('Invalid', `Cannot parse the label selector "${term}"`);
  if (!operator) return ({ metadata }) => Object.hasOwn(metadata.labels ?? {}, key) !== Boolean(not);
  return ({ metadata }) => (metadata.labels?.[key] === value) !== (operator === '!=');
}

function fieldTest(kind: Kind, term: string): ObjectPredicate {
  const [, not, field = '', operator, value] = TERM.exec(term) ?? [];
  if (not || !operator || !['metadata.name', 'metadata.namespace', ...(SELECTABLE[kind] ?? [])].includes(field)) {
    throw new ClusterError('Invalid', `The field selector "${term}" is not supported for ${KINDS[kind].plural}`);
  }
  const path = field.split('.');
  const read = (object: unknown): unknown => path.reduce((parent, step) => Object(parent)[step], object);
  return (object) => ((read(object) ?? '') === value) !== (operator === '!=');
}
