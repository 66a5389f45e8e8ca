import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../lib/model/api/settings.ts';
import { builtinCatalog } from '../../lib/model/catalog/builtin/index.ts';
import { snapshotOf } from '../../lib/model/snapshot.ts';
import { planningInput } from '../../lib/planning/input.ts';
import { planProvisioning } from '../../lib/planning/provisioning/plan.ts';
import { nodeTemplate, onlyTypes, pod, provisioner } from '../support/builders.ts';

const catalog = builtinCatalog();

/** Plans five pods that each fill an `m5.xlarge`, of which only two can be bought. */
function planWithTwoLeft(...types) {
  const snapshot = snapshotOf({
    provisioners: [provisioner({ requirements: [onlyTypes(...types)] })],
    nodeTemplates: [nodeTemplate()],
    pods: Array.from({ length: 5 }, (_, i) => pod({ name: `web-${i}`, requests: { cpu: '3' } })),
  });
  const input = planningInput(snapshot, catalog, DEFAULT_SETTINGS);
  return planProvisioning({ ...input, offeringCounts: [{ instanceType: 'm5.xlarge', count: 2 }] });
}

test('a plan buys no more of an offering than its count, and takes the next best for the rest', () => {
  const { nodes, unschedulable } = planWithTwoLeft('m5.xlarge', 'r5.xlarge');
  const withOption = nodes.filter(({ options }) => options.some(({ instanceType }) => instanceType === 'm5.xlarge'));
  expect(nodes.map(({ instanceType }) => instanceType).sort()).toEqual([
    ...Array(2).fill('m5.xlarge'),
    ...Array(3).fill('r5.xlarge'),
  ]);
  expect(withOption).toHaveLength(2);
  expect(unschedulable).toEqual([]);
});

test('a pod that a count leaves without a node is told so', () => {
  const { nodes, unschedulable } = planWithTwoLeft('m5.xlarge');
  expect(nodes).toHaveLength(2);
  expect(unschedulable).toHaveLength(3);
  expect(unschedulable[0].reasons).toMatchObject([
    { code: 'CapacityUnavailable', message: expect.stringContaining('only 2 more on-demand m5.xlarge') },
  ]);
});
