import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { matchesWildcard } from '../../../sandbox/aws/core/wildcard.ts';
import { Policy } from '../../../sandbox/aws/iam/policy.ts';

const ALLOW = { Effect: 'Allow', Action: 'ec2:*', Resource: '*' };
const decide = (Statement, requestContext = {}) =>
  new Policy([{ Version: '2012-10-17', Statement }]).decide({
    principal: 'me',
    action: 'ec2:CreateTags',
    resource: 'arn:instance/i-1',
    requestContext,
  });

describe('a policy', () => {
  it.each([
    ['an action in another case', { ...ALLOW, Action: ['EC2:create*'] }, 'Allow'],
    ['another action', { ...ALLOW, Action: 'ec2:Describe*' }, 'ImplicitDeny'],
    ['another resource', { ...ALLOW, Resource: 'arn:volume/*' }, 'ImplicitDeny'],
    ['NotAction', { Effect: 'Allow', NotAction: 'iam:*', Resource: '*' }, 'Allow'],
    ['NotResource', { Effect: 'Allow', Action: '*', NotResource: 'arn:instance/*' }, 'ImplicitDeny'],
    ['another principal', { ...ALLOW, Principal: { Service: 'sns.amazonaws.com' } }, 'ImplicitDeny'],
    ['a Deny beside an Allow', [ALLOW, { ...ALLOW, Effect: 'Deny' }], 'ExplicitDeny'],
  ])('decides on %s', (_name, statements, decision) => {
    expect(decide(statements)).toBe(decision);
  });

  it.each([
    ['StringEquals', ['a', 'b'], 'b', true],
    ['StringEquals', 'a*', 'ab', false],
    ['StringEquals', 'a', undefined, false],
    ['StringEqualsIfExists', 'a', undefined, true],
    ['StringEqualsIfExists', 'a', 'b', false],
    ['StringEqualsIgnoreCase', 'a', 'A', true],
    ['StringNotEquals', ['a', 'b'], 'b', false],
    ['StringNotEquals', 'a', undefined, true],
    ['StringLike', 'a*', 'ab', true],
    ['StringLike', '*', undefined, false],
    ['StringNotLike', 'a*', 'ba', true],
    ['ArnEquals', 'arn:rule/*', 'arn:rule/x', true],
    ['Bool', false, 'true', false],
    ['Null', false, 'a', true],
    ['Null', 'false', undefined, false],
    ['ForAllValues:StringEquals', ['a', 'b'], ['a', 'c'], false],
    ['ForAllValues:StringEquals', ['a', 'b'], ['a'], true],
    ['ForAllValues:StringEquals', 'a', undefined, true],
    ['ForAnyValue:StringLike', 'a*', ['c', 'ab'], true],
    ['ForAnyValue:StringNotEquals', 'a', undefined, false],
  ])('%s %j on %j is %s', (operator, wanted, actual, holds) => {
    const statement = { ...ALLOW, Condition: { [operator]: { 'aws:KEY': wanted } } };
    expect(decide(statement, actual === undefined ? {} : { 'aws:Key': actual })).toBe(holds ? 'Allow' : 'ImplicitDeny');
  });

  it.each([
    [{ ...ALLOW, Action: 's3:*', Condition: { StringEqual: { key: 'a' } } }, /Unknown condition operator StringEqual/],
    [{ ...ALLOW, Resource: { 'Fn::Sub': 'x' } }, /Statement\[0\]\.Resource/],
    [{ ...ALLOW, Resource: ['arn:$', '{AWS::Region}'].join('') }, /policy variables/],
    [{ Effect: 'Allow', Action: '*' }, /needs either Resource or NotResource/],
  ])('refuses what it cannot evaluate (%#)', (statement, message) => {
    expect(() => decide(statement)).toThrow(message);
  });
});

it('matches wildcards as the equivalent regular expression does', () => {
  const word = (letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 6 });
  const agrees = (pattern, text) =>
    matchesWildcard(pattern, text) === new RegExp(`^${pattern.replaceAll('*', '.*').replaceAll('?', '.')}$`).test(text);
  fc.assert(fc.property(word('ab*?'), word('ab*'), agrees), { seed: 1, numRuns: 2000 });
});
