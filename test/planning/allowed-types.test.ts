import { describe, expect, it } from 'vitest';
import { timestamp } from '../../lib/model/values/duration.ts';
import { GIB } from '../../lib/model/values/quantity.ts';
import { nodeTemplate, pod, provisioner } from '../support/builders.ts';
import { among, CATALOG, FAMILY, instanceType, NOW, planFor, typesOf, type World } from './support/world.ts';

describe('the types that a warm function remembers', () => {
  const typesFor = (world: World = {}) => typesOf(planFor({ pods: [pod({ requests: { memory: '2Gi' } })], ...world }));
  const amis = [{ id: 'ami-1', name: 'r', requirements: [among(FAMILY, 'r')] }];
  const observation = { nodeTemplate: 'default', instanceType: 'c.2', memoryCapacityBytes: GIB, at: timestamp(NOW) };

  it.each<[string, World, string]>([
    ['requirements', { provisioners: [provisioner({ requirements: [among(FAMILY, 'm')] })] }, 'm.2'],
    ['kubelet settings', { nodeTemplates: [nodeTemplate({ kubelet: { systemReserved: { memory: '2Gi' } } })] }, 'm.2'],
    ['images', { nodeTemplates: [{ ...nodeTemplate(), status: { amis } }] }, 'r.2'],
    ['memory that a node reported', { observations: [observation] }, 'm.2'],
  ])('follow a change of the %s, and its undoing', (_, changed, type) => {
    expect([typesFor(), typesFor(changed), typesFor()]).toEqual([['c.2'], [type], ['c.2']]);
  });

  it('follow a catalog whose list is edited in place', () => {
    const catalog = { ...CATALOG, instanceTypes: [...CATALOG.instanceTypes] };
    expect(typesFor({ catalog })).toEqual(['c.2']);
    catalog.instanceTypes[1] = instanceType('cheap', 2, 2, 0.001);
    expect(typesFor({ catalog })).toEqual(['cheap.2']);
  });
});
