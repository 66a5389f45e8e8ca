import { z } from 'zod';
import { getOrCreate } from '../../../lib/model/values/collections.ts';
import { describeIssues } from '../../../lib/model/values/errors.ts';
import { compileCondition, lookUpIn, type RequestContext, type ValuesOf } from '../core/policy-condition.ts';
import { matchesWildcard } from '../core/wildcard.ts';

function oneOrMany<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema>[]> {
  return z.preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(schema).min(1));
}

const text = z.string().refine((value) => !value.includes('${'), 'policy variables are not supported');
const texts = oneOrMany(text);

const statementSchema = z
  .strictObject({
    Sid: z.string().optional(),
    Effect: z.enum(['Allow', 'Deny']),
    Principal: z
      .union([z.literal('*'), z.strictObject({ Service: texts.optional(), AWS: texts.optional() })])
      .optional(),
    Action: texts.optional(),
    NotAction: texts.optional(),
    Resource: texts.optional(),
    NotResource: texts.optional(),
    Condition: z
      .record(z.string(), z.record(text, oneOrMany(z.union([text, z.boolean().transform(String)]))))
      .default({}),
  })
  .refine(({ Action, NotAction }) => !Action !== !NotAction, 'needs either Action or NotAction')
  .refine(({ Resource, NotResource }) => !Resource !== !NotResource, 'needs either Resource or NotResource');

const documentSchema = z.strictObject({
  Version: z.literal('2012-10-17').optional(),
  Id: z.string().optional(),
  Statement: oneOrMany(statementSchema),
});

type Statement = z.output<typeof statementSchema> & { conditions: ((valuesOf: ValuesOf) => boolean)[] };

interface PolicyRequest {
  /** An ARN, or a service such as `events.amazonaws.com`. */
  principal: string;
  action: string;
  resource: string;
  requestContext: RequestContext;
}

type Decision = 'Allow' | 'ExplicitDeny' | 'ImplicitDeny';

/** IAM policy documents, evaluated together. Whatever it could not evaluate, it refuses when it is made. */
export class Policy {
  readonly #statements: Statement[];
  readonly #byAction = new Map<string, Statement[]>();

  constructor(documents: readonly unknown[]) {
    this.#statements = documents.flatMap(parseStatements);
  }

  decide({ principal, action, resource, requestContext }: PolicyRequest): Decision {
    const valuesOf = lookUpIn(requestContext);
    const applying = getOrCreate(this.#byAction, action, () => this.#statementsFor(action)).filter(
      (statement) =>
        namesPrincipal(statement, principal) &&
        covers(statement.Resource, statement.NotResource, (pattern) => matchesWildcard(pattern, resource)) &&
        statement.conditions.every((holds) => holds(valuesOf)),
    );
    if (applying.some(({ Effect }) => Effect === 'Deny')) return 'ExplicitDeny';
    return applying.length > 0 ? 'Allow' : 'ImplicitDeny';
  }

  #statementsFor(action: string): Statement[] {
    const matches = (pattern: string): boolean => matchesWildcard(pattern.toLowerCase(), action.toLowerCase());
    return this.#statements.filter(({ Action, NotAction }) => covers(Action, NotAction, matches));
  }
}

function parseStatements(document: unknown): Statement[] {
  const { data, error } = documentSchema.safeParse(document);
  if (error) throw new Error(`Malformed policy document: ${describeIssues(error)}`);
  return data.Statement.map((statement) => ({
    ...statement,
    conditions: Object.entries(statement.Condition).flatMap(([operator, keys]) =>
      Object.entries(keys).map(([key, wanted]) => compileCondition(operator, key, wanted)),
    ),
  }));
}

function covers(
  only: string[] | undefined,
  except: string[] | undefined,
  matches: (pattern: string) => boolean,
): boolean {
  return only ? only.some(matches) : !except?.some(matches);
}

function namesPrincipal({ Principal }: Statement, principal: string): boolean {
  if (Principal === undefined || Principal === '*') return true;
  const { Service = [], AWS = [] } = Principal;
  return Service.includes(principal) || AWS.includes(principal) || AWS.includes('*');
}
