import { matchesWildcard } from './wildcard.ts';

/** A request's condition keys. A key with several values, such as `aws:TagKeys`, holds a list. */
export type RequestContext = Readonly<Record<string, string | readonly string[]>>;

/** The values of a condition key, given in lower case. None means that the request lacks the key. */
export type ValuesOf = (key: string) => readonly string[];

type Comparison = (wanted: string, actual: string) => boolean;

const equals: Comparison = (wanted, actual) => wanted === actual;
const equalsIgnoringCase: Comparison = (wanted, actual) => wanted.toLowerCase() === actual.toLowerCase();

const COMPARISONS = new Map<string, Comparison>([
  ['StringEquals', equals],
  ['StringEqualsIgnoreCase', equalsIgnoringCase],
  ['StringLike', matchesWildcard],
  ['ArnEquals', matchesWildcard],
  ['ArnLike', matchesWildcard],
  ['Bool', equalsIgnoringCase],
]);

const OPERATOR = /^(?:(ForAllValues|ForAnyValue):)?(String|Arn|Bool)(Not(?=Equals|Like))?(\w*?)(IfExists)?$/;

/** One key under one operator of a statement's `Condition`. Throws on an operator that it does not know. */
export function compileCondition(
  operator: string,
  key: string,
  wanted: readonly string[],
): (valuesOf: ValuesOf) => boolean {
  const name = key.toLowerCase();
  if (operator === 'Null') return (valuesOf) => wanted.includes(String(valuesOf(name).length === 0));

  const [, quantifier, kind, negated, relation, ifExists] = OPERATOR.exec(operator) ?? [];
  const compare = COMPARISONS.get(`${kind}${relation}`);
  if (!compare) throw new Error(`Unknown condition operator ${operator}`);
  const passes = (actual: string): boolean => wanted.some((value) => compare(value, actual)) !== Boolean(negated);
  // So an absent key satisfies ForAllValues and the plain negated operators, and no others, as it does in IAM.
  const needsAll = quantifier ? quantifier === 'ForAllValues' : Boolean(negated);

  return (valuesOf) => {
    const values = valuesOf(name);
    if (ifExists && values.length === 0) return true;
    return needsAll ? values.every(passes) : values.some(passes);
  };
}

/** Condition keys are not case-sensitive. */
export function lookUpIn(requestContext: RequestContext): ValuesOf {
  return (key) => {
    const name = Object.keys(requestContext).find((name) => name.length === key.length && name.toLowerCase() === key);
    const value = name === undefined ? [] : (requestContext[name] ?? []);
    return typeof value === 'string' ? [value] : value;
  };
}
