import { describe, expect, it } from 'vitest';
import { LABEL } from '../../lib/model/values/names.ts';
import { pod, pods, provisioner } from '../support/builders.ts';
import { among, codesOf, FAMILY, GPU, ourNode, planFor, typesOf, type World } from './support/world.ts';

type Adjustments = NonNullable<World['settings']>['priceAdjustments'];
const of = (family: string) => [among(FAMILY, family)];
const adjusted = (priceAdjustments: Adjustments, world: World = {}) =>
  planFor({ pods: [pod()], settings: { priceAdjustments }, ...world });
const anyCapacity = [provisioner({ requirements: [among(LABEL.capacityType, 'spot', 'on-demand')] })];

describe('price adjustments', () => {
  it.each<[string, Adjustments, string, number]>([
    ['none', [], 'c.2', 0.08],
    ['a discount', [{ requirements: of('r'), percent: -50 }], 'r.2', 0.06],
    ['a discount too small to matter', [{ requirements: of('r'), percent: -10 }], 'c.2', 0.08],
    ['a surcharge', [{ requirements: of('c'), percent: 100 }], 'm.2', 0.1],
    ['a fixed price', [{ requirements: [among(LABEL.instanceType, 'r.8')], pricePerHour: '0.01' }], 'r.8', 0.01],
    ['a price of 0', [{ requirements: [among(LABEL.instanceType, 'm.4')], pricePerHour: 0 }], 'm.4', 0],
    ['the first that matches', [{ requirements: of('c'), percent: -25 }, { percent: -30 }], 'c.2', 0.06],
    ['costs per node', [{ perNodePerHour: '0.01' }, { percent: -50, perNodePerHour: '20m' }], 'c.2', 0.07],
  ])('%s', (_, adjustments, instanceType, price) => {
    expect(adjusted(adjustments)).toMatchObject({ nodes: [{ instanceType, pricePerHour: price }], costPerHour: price });
  });

  it('choose by zone, capacity type and provisioner too', () => {
    const requirements = [
      among(LABEL.zone, 'zone-c'),
      among(LABEL.capacityType, 'on-demand'),
      among(LABEL.provisioner, 'default'),
    ];
    expect(adjusted([{ requirements, percent: -75 }], { provisioners: anyCapacity }).nodes).toMatchObject([
      { zone: 'zone-c', capacityType: 'on-demand', pricePerHour: 0.02 },
    ]);
  });

  it.each([
    ['a misspelt key', [among('instance-family', 'r')]],
    ['a misspelt value', of('rr')],
    ['requirements that exclude each other', [...of('r'), ...of('c')]],
  ])('with %s draw a warning', (_, requirements) => {
    const { warnings } = adjusted([
      { requirements: of('m'), percent: -5 },
      { requirements, percent: -50 },
    ]);
    expect(warnings).toEqual([expect.stringContaining('spec.priceAdjustments[1] changes no price')]);
  });

  it('order the launch options', () => {
    const [node] = adjusted([{ requirements: of('r'), percent: -25 }]).nodes;
    const first = node?.options.slice(0, 3).map((it) => `${it.instanceType} ${it.pricePerHourByZone['zone-a']}`);
    expect(first).toEqual(['c.2 0.08', 'r.2 0.09', 'm.2 0.1']);
  });

  it('per node push towards fewer nodes', () => {
    const world = { pods: pods(3, { requests: { cpu: '1900m' } }) };
    expect(typesOf(adjusted([], world))).toEqual(['c.2', 'c.4']);
    expect(typesOf(adjusted([{ perNodePerHour: '0.1' }], world))).toEqual(['c.8']);
  });

  it('count against costPerHour, for nodes old and new', () => {
    const world = {
      provisioners: [provisioner({ limits: { costPerHour: '0.1' } })],
      nodes: [ourNode('c.2', { unschedulable: true })],
    };
    expect(codesOf(adjusted([], world))).toEqual(['LimitExceeded']);
    expect(typesOf(adjusted([{ percent: -50 }], world))).toEqual(['c.2']);
  });
});

describe('the choice of offering', () => {
  it('takes spot in its cheapest zone', () => {
    expect(planFor({ provisioners: anyCapacity, pods: [pod()] })).toMatchObject({
      nodes: [{ instanceType: 'm.2', capacityType: 'spot', zone: 'zone-b', pricePerHour: 0.04 }],
      warnings: [],
    });
  });

  it('counts an unknown spot price as the on-demand price, and says so', () => {
    expect(planFor({ provisioners: anyCapacity, pods: [pod({ nodeSelector: { [FAMILY]: 'r' } })] })).toMatchObject({
      nodes: [{ capacityType: 'spot', pricePerHour: 0.12 }],
      warnings: ['The spot price of r.2 is unknown, so it counts as the on-demand price.'],
    });
  });

  it.each<[string, World, string]>([
    ['is not bought for a plain pod, however cheap', {}, 'c.2'],
    ['is bought when nothing else is allowed', { provisioners: [provisioner({ requirements: of('gpu') })] }, 'gpu.8'],
    ['takes plain pods along', { pods: [pod({ requests: { [GPU]: 1 } }), pod({ requests: { cpu: '3' } })] }, 'gpu.8'],
  ])('a GPU type %s', (_, world, type) => {
    expect(typesOf(adjusted([{ requirements: of('gpu'), percent: -99 }], world))).toEqual([type]);
  });

  it('spans minValues among the options', () => {
    const provisioners = [
      provisioner({ requirements: [{ key: FAMILY, operator: 'Exists', minValues: 3 }], limits: { cpu: '2' } }),
    ];
    const [node] = planFor({ provisioners, pods: [pod()] }).nodes;
    expect(node?.options.map(({ instanceType }) => instanceType)).toEqual(['c.2', 'm.2', 'r.2']);
  });
});
