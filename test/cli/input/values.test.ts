import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseInput } from '../../../lib/cli/input/read.ts';
import { problemsOf } from './support.ts';

const pod = (metadata: string, spec = '') => `
apiVersion: v1
kind: Pod
metadata: { name: app, ${metadata} }
spec: { containers: [{ name: main }], ${spec} }
`;
const podOf = (text: string) => parseInput(text).snapshot.pods[0]!;

describe('a bare word', () => {
  it.each([
    '1.10',
    '1.0',
    '007',
    '1e3',
    '0x1F',
    '12345678901234567890',
    '2',
    '-0',
    'true',
    'no',
    'On',
    '2026-01-31',
    '.inf',
  ])('%s stays as it was typed where text belongs', (word) => {
    expect(podOf(pod(`labels: { version: ${word} }`)).metadata.labels).toEqual({ version: word });
  });

  it('stays as it was typed, whatever number it spells', () => {
    const numbers = fc.stringMatching(/^-?\d{1,22}(\.\d{1,5})?(e\d{1,3})?$/);
    const isKept = (word: string) => podOf(pod(`labels: { v: ${word} }`)).metadata.labels?.v === word;
    fc.assert(fc.property(numbers, isKept), { seed: 1, numRuns: 200 });
  });

  it('stays as it was typed in JSON too', () => {
    const text =
      '{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a","labels":{"v":1.10}},"spec":{"containers":[]}}';
    expect(podOf(text).metadata.labels).toEqual({ v: '1.10' });
  });

  it('is a number or a boolean where one belongs', () => {
    expect(podOf(pod('', 'priority: "7", hostNetwork: yes')).spec).toMatchObject({ priority: 7, hostNetwork: true });
  });

  it('is not guessed at where kubectl would read it as octal', () => {
    expect(problemsOf(pod('', 'priority: 010'))).toEqual([
      'input:5: Pod app: spec.priority: must be a number; found "010"',
    ]);
  });

  it('is mended for each use of an anchor by itself', () => {
    const { spec, metadata } = podOf(
      pod('labels: &both { cpu: 2 }', 'overhead: *both, nodeSelector: { <<: *both, a: b }'),
    );
    expect([metadata.labels, spec.overhead, spec.nodeSelector]).toEqual([
      { cpu: '2' },
      { cpu: 2 },
      { cpu: '2', a: 'b' },
    ]);
  });
});

it('takes an empty field for an absent one, and an empty label for empty text', () => {
  const { metadata, spec } = podOf(pod('creationTimestamp: null, labels: { a: }', 'affinity: , tolerations: ~'));
  expect(metadata).toEqual({ name: 'app', namespace: 'default', labels: { a: '' } });
  expect(spec).toEqual({ containers: [{ name: 'main' }] });
});

describe('a placeholder', () => {
  const placeholder = (name: string) => `"\${${name}}"`;

  it('may stand where planning does not look', () => {
    const { snapshot } = parseInput(`${pod('', `terminationGracePeriodSeconds: ${placeholder('GRACE')}`)}---
apiVersion: dovetail.sh/v1
kind: Provisioner
metadata: { name: default }
spec: { nodeTemplate: default, labels: { env: ${placeholder('ENV')} } }`);
    expect(snapshot.pods).toHaveLength(1);
    expect(snapshot.provisioners[0]?.spec).toMatchObject({
      labels: { env: JSON.parse(placeholder('ENV')) },
      taints: [],
    });
  });

  it('is refused where planning needs the value', () => {
    expect(problemsOf(pod('', `overhead: { cpu: ${placeholder('CPU')} }`))).toEqual([
      expect.stringContaining(`spec.overhead.cpu: ${placeholder('CPU')} is a placeholder`),
    ]);
  });
});
