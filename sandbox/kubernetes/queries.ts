import { ClusterError, type Query } from '../../lib/controllers/ports/cluster.ts';
import { KINDS, type Kind } from '../../lib/model/kinds.ts';
import { type KubernetesObject, namespaceOf } from '../../lib/model/objects/meta.ts';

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
