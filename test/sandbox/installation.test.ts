import { expect, it } from 'vitest';
import { FINALIZER } from '../../lib/model/values/names.ts';
import { cleanUpEarlierRun } from '../../sandbox/installation.ts';
import { MemoryCluster } from '../../sandbox/kubernetes/memory-cluster.ts';
import { VirtualClock } from '../../sandbox/time/virtual-clock.ts';
import { node, pod } from '../support/builders.ts';

it("a new sandbox clears an earlier one's nodes and their pods, and no others", async () => {
  const cluster = new MemoryCluster({ clock: new VirtualClock(0) });
  await cluster.create('Node', node({ name: 'earlier', metadata: { finalizers: [FINALIZER] } }));
  await cluster.create('Node', node({ name: 'real' }));
  for (const nodeName of ['earlier', 'real']) await cluster.create('Pod', pod({ name: `on-${nodeName}`, nodeName }));

  await cleanUpEarlierRun(cluster);
  const left = [...cluster.store.all('Node'), ...cluster.store.all('Pod')];
  expect(left.map(({ metadata }) => metadata.name)).toEqual(['real', 'on-real']);
});
