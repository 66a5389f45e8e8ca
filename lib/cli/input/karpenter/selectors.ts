import { isJsonObject, textAt } from '../manifests/values.ts';

type SelectorTerm = Record<string, string | Record<string, string>>;

/** More than a template may hold, so that its schema refuses the result before it grows any further. */
const MAX_TERMS = 100;

const ID_KEYS = ['aws-ids', 'aws::ids'];
const TERM_FIELDS = new Map([
  ['aws::name', 'name'],
  ['aws::owners', 'owner'],
]);

/**
 * An AWSNodeTemplate's selector as terms. In a selector, commas separate alternatives and every key must hold, so each
 * combination of alternatives is one term. What is no selector comes back as it is, for the schema to refuse.
 */
export function termsOf(selector: unknown): unknown {
  if (!isJsonObject(selector)) return selector;
  const alternativesOf = (key: string): string[] =>
    (textAt(selector, [key]) ?? JSON.stringify(selector[key])).split(',').map((value) => value.trim());
  const ids = ID_KEYS.filter((key) => key in selector).flatMap(alternativesOf);
  if (ids.length > 0) return ids.map((id) => ({ id }));

  let terms: SelectorTerm[] = [{}];
  for (const key of Object.keys(selector)) {
    terms = terms.flatMap((term) => alternativesOf(key).map((value) => narrowed(term, key, value))).slice(0, MAX_TERMS);
  }
  return terms;
}

function narrowed(term: SelectorTerm, key: string, value: string): SelectorTerm {
  const field = TERM_FIELDS.get(key);
  if (field) return { ...term, [field]: value };
  return { ...term, tags: { ...(typeof term.tags === 'object' && term.tags), [key]: value } };
}
