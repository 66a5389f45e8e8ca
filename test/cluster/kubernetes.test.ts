import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { manifests } from '../../infra/manifests.ts';
import { ApiClient } from '../../lib/adapters/kubernetes/api-client.ts';
import { apply } from '../../lib/adapters/kubernetes/apply.ts';
import { KubernetesCluster } from '../../lib/adapters/kubernetes/cluster.ts';
import { eksConnection } from '../../lib/adapters/kubernetes/eks-connection.ts';
import { isNotServed } from '../../lib/adapters/kubernetes/failures.ts';
import { systemClock as clock } from '../../lib/adapters/telemetry/system-clock.ts';
import type { Cluster } from '../../lib/controllers/ports/cluster.ts';
import { isNodeReady } from '../../lib/model/objects/node.ts';
import { isPodReady } from '../../lib/model/pods.ts';
import { NAMESPACE, PRIORITY_CONFIG_MAP } from '../../lib/model/values/names.ts';
import { Kubelets } from '../../sandbox/kubelet/kubelets.ts';
import { type EksEndpoint, startEksEndpoint } from '../../sandbox/kubernetes/eks-endpoint.ts';
import { MemoryCluster } from '../../sandbox/kubernetes/memory-cluster.ts';
import { grantsOf, restrictedCluster } from '../../sandbox/kubernetes/rbac.ts';
import { nextName } from '../support/builders.ts';
import { clusterContract, runnable } from '../support/cluster-contract.ts';
import { ADDRESS, machine, nodeConfig } from '../support/machines.ts';
import { type ControlPlane, lacksControlPlane, startControlPlane } from './support/control-plane.ts';
import { eventually } from './support/eventually.ts';

describe.skipIf(lacksControlPlane())('a real control plane', () => {
  let plane: ControlPlane;
  let beforeInstall: unknown;
  beforeAll(async () => {
    plane = await startControlPlane();
    beforeInstall = await plane.cluster.get('Provisioner', { name: 'default' }).catch((error) => error);
    await apply(plane.api, manifests());
  });
  afterAll(() => plane?.stop());

  clusterContract(() => plane.cluster);

  it('does not take a missing CRD for a missing object', () => {
    expect(beforeInstall).toMatchObject({ kind: 'Unavailable' });
    expect(isNotServed(beforeInstall)).toBe(true);
  });

  it('applies the same manifests again, and names a kind that it does not know', async () => {
    await apply(plane.api, manifests());
    const unknown = { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'one' } };
    await expect(apply(plane.api, [unknown])).rejects.toThrow('no Widget in example.com/v1');
  });

  describe('behind the stand-in EKS endpoint', () => {
    let eks: EksEndpoint;
    const identityOf = (name: string) => ({ user: name, groups: [`dovetail:${name}`] });
    const connectAs = (token: string) =>
      new KubernetesCluster(
        new ApiClient(eksConnection({ describe: async () => eks, token: async () => token, clock })),
      );
    beforeAll(async () => {
      const authenticate = (token: string) => (token === 'expired' ? undefined : identityOf(token));
      eks = await startEksEndpoint({ upstream: plane.connection, authenticate });
    });
    afterAll(() => eks?.close());

    it('refuses a token that is not valid', async () => {
      await expect(connectAs('expired').list('Node')).rejects.toThrow('does not accept these credentials');
    });

    it('streams watches', async () => {
      const name = nextName('watched');
      const live = await connectAs('provision').follow('Namespace', { fieldSelector: `metadata.name=${name}` });
      await plane.cluster.create('Namespace', { metadata: { name } });
      await eventually(() => expect(live.current().items).toHaveLength(1));
      live.close();
    });

    it.each(['provision', 'register', 'terminate', 'sweep'])(
      'forbids %s what the in-memory cluster does',
      async (name) => {
        const absent = runnable();
        const requests: ((cluster: Cluster) => Promise<unknown>)[] = [
          (cluster) => cluster.list('Node'),
          (cluster) => cluster.list('ConfigMap'),
          (cluster) => cluster.get('ConfigMap', PRIORITY_CONFIG_MAP),
          (cluster) => cluster.get('ConfigMap', { ...PRIORITY_CONFIG_MAP, name: 'aws-auth' }),
          (cluster) => cluster.create('Lease', { metadata: { name, namespace: NAMESPACE }, spec: {} }),
          (cluster) => cluster.create('Lease', { metadata: { name, namespace: 'default' }, spec: {} }),
          (cluster) => cluster.patch('Node', { name }, {}),
          (cluster) => cluster.patchStatus('Provisioner', { name }, {}),
          (cluster) => cluster.delete('Node', { name }),
          (cluster) => cluster.evict(absent),
          (cluster) => cluster.bind(absent, name),
        ];
        const forbiddenIn = (cluster: Cluster) =>
          Promise.all(
            requests.map((request) =>
              request(cluster).then(
                () => false,
                ({ kind }) => kind === 'Forbidden',
              ),
            ),
          );
        const real = await forbiddenIn(connectAs(name));
        const inMemory = restrictedCluster(new MemoryCluster({ clock }), grantsOf(manifests(), identityOf(name)));
        expect(await forbiddenIn(inMemory)).toEqual(real);
        expect(new Set(real).size).toBe(2);
      },
    );
  });
});

describe.skipIf(lacksControlPlane())('stand-in kubelets under a node lifecycle controller', () => {
  it('join, run what kube-scheduler binds, finish deletions, and go NotReady', async ({ onTestFinished }) => {
    const plane = await startControlPlane({
      nodeLifecycle: true,
      controllerManager: ['--node-monitor-period=500ms', '--node-monitor-grace-period=5s'],
    });
    onTestFinished(plane.stop);
    const { cluster } = plane;
    const options = { cluster, clock, region: 'us-east-1', address: () => ADDRESS, heartbeats: true };
    const kubelets = new Kubelets({ ...options, behaviour: () => ({ bootMs: 0, heartbeatMs: 1000 }) });
    onTestFinished(() => kubelets.stop());
    const troubles: unknown[] = [];
    kubelets.on('trouble', (trouble) => troubles.push(trouble));

    const { metadata } = await cluster.create(
      'Pod',
      runnable({ nodeSelector: { team: 'web' }, requests: { cpu: '1' } }),
    );
    const instance = machine({ userData: nodeConfig({ kubelet: { flags: ['--node-labels=team=web'] } }) });
    const name = instance.privateDnsName;
    kubelets.boot(instance);
    await eventually(async () => expect(isPodReady((await cluster.get('Pod', metadata))!)).toBe(true));
    expect((await cluster.get('Lease', { name, namespace: 'kube-node-lease' }))?.spec.holderIdentity).toBe(name);

    await cluster.delete('Pod', metadata);
    await eventually(async () => expect(await cluster.get('Pod', metadata)).toBeUndefined());
    kubelets.halt(instance.id);
    await eventually(async () => expect(isNodeReady((await cluster.get('Node', { name }))!)).toBe(false));
    expect(troubles).toEqual([]);
  });
});
