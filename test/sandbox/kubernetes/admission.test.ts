import { describe, expect, it } from 'vitest';
import type { AdmissionRequest } from '../../../sandbox/kubernetes/admission.ts';
import { pod, provisioner } from '../../support/builders.ts';
import { memoryWorld } from '../../support/memory-world.ts';

describe('admission', () => {
  function reviewed() {
    const requests: AdmissionRequest[] = [];
    return { requests, ...memoryWorld({ admit: (request) => void requests.push(request) }) };
  }

  it("sees the scheduler's Event in the newer API", async () => {
    const { cluster, requests, settle } = reviewed();
    await cluster.create('Pod', pod({ name: 'waiting' }));
    await settle();
    expect(requests.find(({ kind }) => kind.kind === 'Event')).toMatchObject({
      operation: 'CREATE',
      resource: { group: 'events.k8s.io', resource: 'events' },
      object: { reason: 'FailedScheduling', regarding: { kind: 'Pod', namespace: 'default', name: 'waiting' } },
    });
  });

  it('sees a deletion once, with the object as it was', async () => {
    const { cluster, requests } = reviewed();
    const held = await cluster.create('Provisioner', provisioner({ metadata: { finalizers: ['example.com/hold'] } }));
    await cluster.delete('Provisioner', held.metadata);
    expect(requests.slice(1)).toMatchObject([{ operation: 'DELETE', name: 'default', object: null }]);
    expect(requests[1].oldObject).toEqual({ apiVersion: 'dovetail.sh/v1', kind: 'Provisioner', ...held });
  });

  it('comes before storage, and cannot stop it', async () => {
    const { clock, cluster, store } = memoryWorld({
      admit: () => clock.sleep(1000).then(() => Promise.reject(new Error('The webhook is down'))),
    });
    const creation = cluster.create('Provisioner', provisioner());
    await clock.run(999);
    expect(store.all('Provisioner')).toEqual([]);
    expect(await clock.finish(creation)).toBe(store.all('Provisioner')[0]);
  });

  it('loses neither of two patches that overlap, and lets only one of two swaps win', async () => {
    const { cluster, store } = reviewed();
    const { metadata } = await cluster.create('Provisioner', provisioner());
    const label = (key: string, resourceVersion?: string) =>
      cluster.patch('Provisioner', metadata, { metadata: { resourceVersion, labels: { [key]: 'yes' } } });
    await Promise.allSettled([label('a', metadata.resourceVersion), label('b', metadata.resourceVersion), label('c')]);
    expect(store.all('Provisioner')[0].metadata.labels).toEqual({ a: 'yes', c: 'yes' });
  });
});
