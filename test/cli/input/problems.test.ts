import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { copyOf, isJsonObject, setAt } from '../../../lib/cli/input/manifests/values.ts';
import { parseInput } from '../../../lib/cli/input/read.ts';
import { manifest, podManifest, problemsOf, read, workload, yamlOf } from './support.ts';

const provisioner = (spec: object, rest = {}) =>
  manifest('dovetail.sh/v1', 'Provisioner', 'main', { spec: { nodeTemplate: 'default', ...spec }, ...rest });

describe('an error', () => {
  it('gives the line, the object, the field and the value of every fault', () => {
    const text = `# A comment
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Pod
    metadata: { name: app }
    spec:
      containers:
        - name: fine
        - name: main
          resources:
            requests:
              memory: 2GB
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: many
`;
    expect(problemsOf(text)).toEqual([
      expect.stringMatching(
        /^input:14: Pod app: spec.containers\[1\].resources.requests.memory: must be a quantity.*; found "2GB"$/,
      ),
      'input:20: Deployment web: spec.template: is required',
      'input:21: Deployment web: spec.replicas: must be a number; found "many"',
    ]);
  });

  it('gives the line in JSON too, also after an earlier object', () => {
    const text = [podManifest('a'), podManifest('b', { priority: 1.5 })]
      .map((each) => JSON.stringify(each, null, 2))
      .join('\n');
    const line = text.split('\n').findIndex((each) => each.includes('priority')) + 1;
    expect(problemsOf(text)).toEqual([`input:${line}: Pod b: spec.priority: must be a whole number; found 1.5`]);
  });

  it('lists twenty faults and counts the rest', () => {
    const pods = Array.from({ length: 50 }, (_, i) => podManifest(`p${i}`, { priority: 'high' }));
    expect(() => read(...pods)).toThrow(/^50 problems in the input:(\n {2}input.*){20}\n {2}\.\.\. and 30 more$/);
  });

  it('holds no control codes', () => {
    const [problem] = problemsOf(JSON.stringify(podManifest('\u001b[2J\nfake', { priority: '\u009b\u202e' })));
    expect(problem).toContain('Pod \\u001b[2J\\u000afake: spec.priority: must be a number; found "\\u009b\\u202e"');
  });

  it.each([
    ['a tab', 'a:\n\tb: 1', /^input:2: is not valid YAML or JSON: tab characters/],
    ['a missing ---', yamlOf(podManifest('a')) + yamlOf(podManifest('b')), /^input:8: .*--- is missing/],
    ['JSON that is cut off', '{"kind": "List",\n"items": [{', /^input:\d: is not valid YAML or JSON/],
    ['a no-break space', 'apiVersion:\u00a0v1\nkind: Pod', /a no-break space near here/],
    ['a Markdown fence', '```yaml\nkind: Pod\n```', /remove the ``` lines/],
    ['binary data', '\u0000\u0001', /not text in UTF-8/],
    ['a missing apiVersion', 'kind: Pod\nmetadata: { name: a }', /^input:1: Pod a: apiVersion: is required/],
  ])('names %s', (_, text, expected) => {
    expect(problemsOf(text)).toEqual([expect.stringMatching(expected)]);
  });

  it('is all that comes of a wrong value, wherever it is', () => {
    const pathsOf = (value: unknown): PropertyKey[][] =>
      isJsonObject(value) || Array.isArray(value)
        ? Object.entries(value).flatMap(([key, child]) => [[key], ...pathsOf(child).map((path) => [key, ...path])])
        : [];
    const selector = { 'aws-ids': 'subnet-1' };
    const objects = [
      provisioner({ requirements: [{ key: 'a', operator: 'In', values: ['b'] }] }),
      workload('StatefulSet', 'db', { replicas: 2, volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: {} }] }),
      manifest('karpenter.k8s.aws/v1beta1', 'EC2NodeClass', 'class', {
        spec: {
          role: 'a',
          amiFamily: 'Bottlerocket',
          kubelet: { podsPerCore: 1 },
          subnetSelectorTerms: [{ id: 'a' }],
          securityGroupSelectorTerms: [{ id: 'a' }],
        },
      }),
      manifest('karpenter.sh/v1alpha5', 'Provisioner', 'old', {
        spec: { kubeletConfiguration: { maxPods: 9 }, provider: { subnetSelector: selector, amiFamily: 'AL2' } },
      }),
    ];
    const wrong = fc.oneof(fc.constantFrom(null, { toString: 1 }, [null]), fc.jsonValue({ maxDepth: 2 }));
    const property = fc.property(fc.constantFrom(...pathsOf(objects)), wrong, (path, value) => {
      const changed = copyOf(objects);
      setAt(changed, path, value);
      expect(() => problemsOf(JSON.stringify(changed))).not.toThrow();
    });
    fc.assert(property, { seed: 1, numRuns: 400 });
  });
});

describe('a slip of the pen', () => {
  it.each([
    [provisioner({ requirments: [] }), 'spec.requirments: unknown field; did you mean requirements?'],
    [
      provisioner({ disruption: { expireafter: '1h' } }),
      'disruption.expireafter: unknown field; did you mean expireAfter?',
    ],
    [provisioner({ colour: 'red' }), 'spec.colour: unknown field; the fields here are nodeTemplate, requirements'],
    [provisioner({}, { metadata: { lables: {} } }), 'metadata.lables: unknown field; did you mean labels?'],
    [provisioner({ deletionPolicy: 'drain' }), 'must be one of Drain, Budgeted; found "drain"; did you mean Drain?'],
    [manifest('dovetail.sh/v1', 'Settings', 'default', { sepc: {} }), 'sepc: unknown field; did you mean spec?'],
    [manifest('dovetail.sh/v1', 'Settings', 'mine'), 'metadata.name: must be default; found "mine"'],
    [manifest('dovetail.sh/v1', 'Provisoner', 'a'), 'did you mean Provisioner?'],
    [{ ...provisioner({}), apiVersion: 'dovetail.sh/v2' }, 'apiVersion: must be dovetail.sh/v1'],
  ])("is an error in Dovetail's resources (%#)", (object, expected) => {
    expect(problemsOf(yamlOf(object))).toEqual([expect.stringContaining(expected)]);
  });

  it("is none in someone else's", () => {
    expect(read(podManifest('a', { tolerashuns: 1 })).snapshot.pods).toHaveLength(1);
  });
});

describe('input past a limit', () => {
  const doubling = Array.from({ length: 60 }, (_, i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}]`);

  it.each([
    ['nested JSON', `${'['.repeat(100_000)}${']'.repeat(100_000)}`, /nested deeper than 100 levels/],
    ['nested YAML', `a: ${'['.repeat(100_000)}`, /nested deeper than 100 levels/],
    ['an alias of itself', 'a: &a [*a]', /nested deeper than 100 levels/],
    ['aliases that double', ['a0: &a0 x', ...doubling].join('\n'), /aliases stand for more than 2000000 values/],
    ['pods', 'kind: Pod\n---\n'.repeat(200_001), /holds 200001 pods, more than the limit/],
    ['replicas', yamlOf(workload('Deployment', 'web', { replicas: 2e9 })), /limit of 200000; Deployment default\/web/],
  ])('is refused: %s', (_, text, expected) => {
    expect(() => parseInput(text)).toThrow(expected);
  });
});

describe('a name that Kubernetes would refuse', () => {
  const warningsFor = (metadata: object) => read(provisioner({}), podManifest('app', {}, { metadata })).warnings;

  it.each([
    ['namespace', ' shop '],
    ['namespace', 'SHOP'],
    ['namespace', 'shop.'],
    ['name', 'ｗｅｂ'],
    ['name', 'my_app'],
  ])('is planned with, and warned of: %s "%s"', (field, name) => {
    expect(warningsFor({ [field]: name })).toEqual([
      expect.stringContaining(`metadata.${field}: Kubernetes will refuse "${name}"`),
    ]);
  });

  it('is not suspected in a placeholder', () => {
    expect(warningsFor({ namespace: '$NAMESPACE' })).toEqual([]);
  });
});
