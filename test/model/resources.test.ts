import fc from 'fast-check';
import { expect, it } from 'vitest';
import {
  formatResources,
  lacking,
  maxResources,
  parseResources,
  subtractResources,
  sumResources,
} from '../../lib/model/values/resources.ts';

const resources = fc.dictionary(fc.constantFrom('cpu', 'memory', 'pods', 'nvidia.com/gpu'), fc.nat(2 ** 30), {
  noNullPrototype: true,
});

it('reads CPU in millicores and all else in whole units', () => {
  expect(parseResources({ cpu: '1.5', memory: '1Ki', pods: 3 })).toEqual({ cpu: 1500, memory: 1024, pods: 3 });
});

it('writes only byte counts with binary suffixes', () => {
  const written = formatResources({ cpu: 2000, memory: 2048, 'hugepages-2Mi': 2048, pods: 2048 });
  expect(written).toEqual({ cpu: '2', memory: '2Ki', 'hugepages-2Mi': '2Ki', pods: '2048' });
});

it('reads back what it writes', () => {
  fc.assert(
    fc.property(resources, (a) => void expect(parseResources(formatResources(a))).toEqual(a)),
    { seed: 1 },
  );
});

it('subtracts what it added', () => {
  fc.assert(
    fc.property(
      resources,
      resources,
      (a, b) => void expect(subtractResources(sumResources([a, b]), b)).toMatchObject(a),
    ),
    { seed: 1 },
  );
});

it('fits each part in the maximum, and the maximum in the sum', () => {
  const property = fc.property(resources, resources, (a, b) => {
    const most = maxResources([a, b]);
    expect([...lacking(a, most), ...lacking(b, most), ...lacking(most, sumResources([a, b]))]).toEqual([]);
  });
  fc.assert(property, { seed: 1 });
});

it('takes an absent resource as zero, and leaves nothing negative', () => {
  expect(lacking({ cpu: 2, memory: 1, 'nvidia.com/gpu': 1, pods: 0 }, { cpu: 1, memory: 1 })).toEqual([
    'cpu',
    'nvidia.com/gpu',
  ]);
  expect(subtractResources({ cpu: 1, memory: 5 }, { cpu: 2, pods: 1 })).toEqual({ cpu: 0, memory: 5 });
});
