import { describe, expect, it } from 'vitest';
import { parseInput, readInput } from '../../../lib/cli/input/read.ts';
import { folderOf, manifest, ownedBy, podManifest, problemsOf, read, workload, yamlOf } from './support.ts';

const podWith = (labels: string) =>
  `apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n  labels:${labels}\nspec: { containers: [] }\n`;
const labelsOf = (text: string) => parseInput(text).snapshot.pods[0]?.metadata.labels;
const OWN = 'apiVersion: dovetail.sh/v1\nkind: Provisioner\nmetadata: { name: a }\nspec:\n  nodeTemplate: a\n';

describe('a key that is given twice', () => {
  const repeated = podWith('\n    app: one\n    app: two');

  it('stands as last given, with a note, in the objects of others', () => {
    const text = `${OWN}---\n---\n${repeated}`;
    expect(labelsOf(text)).toEqual({ app: 'two' });
    expect(parseInput(text).warnings).toEqual(['input:14: the key "app" is given twice, and the last one stands']);
  });

  it("is refused in Dovetail's", () => {
    expect(problemsOf(`${repeated}---\n${OWN}  limits: { cpu: 1 }\n  limits: { memory: 1Gi }`)).toEqual([
      'input:16: the key "limits" is given twice',
    ]);
  });

  it('is refused where two objects run together', () => {
    expect(problemsOf(repeated + repeated)).toEqual([
      'input:9: the key "apiVersion" is given twice, or a --- is missing between two objects',
    ]);
  });
});

it('reads unquoted placeholders inside brackets', () => {
  const [team, stage] = ['TEAM', 'STAGE:-dev'].map((name) => `\${${name}}`);
  expect(labelsOf(podWith(` { a: &x ${team}, b: x-${stage}, c: *x, ${team}: d }`))).toEqual({
    a: team,
    b: `x-${stage}`,
    c: team,
    [`${team}`]: 'd',
  });
});

it("passes over other tools' tags", () => {
  expect(labelsOf(`Role: !GetAtt [a, b]\nName: !Ref A\nIf: !If { a: b }\n---\n${podWith(' { a: b }')}`)).toEqual({
    a: 'b',
  });
});

it('names the cause when it refuses UTF-16 without a byte order mark', async () => {
  const bytes = () => Buffer.from(yamlOf(podManifest('a')), 'utf16le');
  for (const content of [bytes(), bytes().swap16()]) {
    await expect(readInput([folderOf({ 'a.yaml': content })])).rejects.toThrow(/a\.yaml:1: .*byte order mark/);
  }
});

describe('what Kubernetes would refuse in a pod is noted', () => {
  const sized = (resources: object) => ({ containers: [{ name: 'main', resources }] });
  const requiring = (expression: object) => ({
    affinity: {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions: [expression] }] },
      },
    },
  });

  it.each<[object, RegExp]>([
    [sized({ requests: { cpus: 1 } }), /requests\.cpus: .*no such resource; did you mean cpu\?/],
    [sized({ requests: { cpu: 1 }, limits: { cpu: '500m' } }), /1 is more than the limit of "500m"/],
    [{ tolerations: [{ operator: 'exists' }] }, /tolerations\[0\]\.operator: .*did you mean Exists\?/],
    [requiring({ key: 'a', operator: 'Gt' }), /Gt takes exactly one value/],
    [requiring({ key: 'a', operator: 'In', values: [] }), /In takes at least one value/],
  ])('%j', (pod, note) => {
    for (const kind of ['Deployment', 'DaemonSet'])
      expect(read(workload(kind, 'a', { pod })).warnings[0]).toMatch(note);
    expect(read(podManifest('a', { ...pod })).warnings[0]).toMatch(note);
  });
});

it('says that a LimitRange is not applied', () => {
  expect(read(manifest('v1', 'LimitRange', 'defaults')).warnings[0]).toContain('LimitRange defaults: not applied');
});

describe("replicas bear their controller's labels", () => {
  const labelsIn = (...objects: object[]) => read(...objects).snapshot.pods.map(({ metadata }) => metadata.labels);

  it("a StatefulSet's their name and ordinal", () => {
    expect(labelsIn(workload('StatefulSet', 'db', { replicas: 2 }))[1]).toEqual({
      app: 'db',
      'statefulset.kubernetes.io/pod-name': 'db-1',
      'apps.kubernetes.io/pod-index': '1',
    });
  });

  it("a Deployment's the revision of its pods, or one of its own", () => {
    const metadata = { ...ownedBy('ReplicaSet', 'web-5d'), labels: { 'pod-template-hash': '5d' } };
    const all = labelsIn(
      podManifest('x', {}, { metadata }),
      workload('Deployment', 'web', { replicas: 2 }),
      workload('Deployment', 'canary'),
    );
    expect(all.map((labels) => labels?.['pod-template-hash'])).toEqual(['5d', '5d', 'canary']);
  });
});
