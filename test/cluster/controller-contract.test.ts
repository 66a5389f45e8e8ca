import { execFileSync } from 'node:child_process';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { collectionPath, objectPath } from '../../lib/adapters/kubernetes/paths.ts';
import { systemClock as clock } from '../../lib/adapters/telemetry/system-clock.ts';
import { KINDS } from '../../lib/model/kinds.ts';
import { Kubelets } from '../../sandbox/kubelet/kubelets.ts';
import { MONITOR_GRACE_MS } from '../../sandbox/kubernetes/controllers/node-lifecycle.ts';
import { isWorkloadKind, WORKLOAD_API_VERSIONS } from '../../sandbox/kubernetes/workload-kinds.ts';
import { nextName } from '../support/builders.ts';
import { WORKLOAD_CASES } from '../support/controller-contract/index.ts';
import { NODE_LIFECYCLE_CASES } from '../support/controller-contract/node-lifecycle.ts';
import { type Backend, type Cases, worldIn } from '../support/controller-contract/world.ts';
import { ADDRESS } from '../support/machines.ts';
import {
  type ControlPlane,
  type ControlPlaneOptions,
  lacksControlPlane,
  startControlPlane,
} from './support/control-plane.ts';
import { eventually } from './support/eventually.ts';
import { programPath } from './support/programs.ts';

function resourceOf(kind: Parameters<Backend['read']>[0]) {
  if (!isWorkloadKind(kind)) return KINDS[kind];
  return { apiVersion: WORKLOAD_API_VERSIONS[kind], plural: `${kind.toLowerCase()}s`, namespaced: true };
}

function realBackend({ cluster, admin }: ControlPlane, heartbeats: boolean): Backend {
  const behaviour = () => ({ bootMs: 0, heartbeatMs: 1000 });
  const applied = new Map<string, Record<string, string>>();
  return {
    cluster,
    clock,
    eventually,
    kubelets: new Kubelets({ cluster, clock, region: 'us-east-1', address: () => ADDRESS, heartbeats, behaviour }),
    pass: (ms) => clock.sleep(ms),
    read: (kind, ref) => admin.get(objectPath(resourceOf(kind), ref)),
    apply({ kind = 'Deployment', name, namespace, template, ...fields }) {
      const path = objectPath(resourceOf(kind), { name, namespace });
      // A merge patch keeps the annotations that it does not name.
      const dropped = Object.keys(applied.get(path) ?? {}).map((key) => [key, null]);
      const annotations = { ...Object.fromEntries(dropped), ...template.metadata?.annotations };
      const spec =
        kind === 'Job'
          ? { ...fields, template: { ...template, spec: { ...template.spec, restartPolicy: 'Never' } } }
          : {
              ...fields,
              selector: { matchLabels: template.metadata?.labels },
              template: { ...template, metadata: { ...template.metadata, annotations } },
            };
      const exists = applied.has(path);
      applied.set(path, template.metadata?.annotations ?? {});
      return exists
        ? admin.patch(path, { spec })
        : admin.post(collectionPath(resourceOf(kind), namespace), { metadata: { name }, spec });
    },
  };
}

function runOnRealControlPlane(cases: Cases, options: ControlPlaneOptions = {}) {
  let plane: ControlPlane;
  let backend: Backend;
  beforeAll(async () => {
    plane = await startControlPlane(options);
    backend = realBackend(plane, Boolean(options.nodeLifecycle));
  });
  afterAll(async () => {
    backend?.kubelets.stop();
    await plane?.stop();
  });

  it.concurrent.each(Object.entries(cases))('%s', async (_, run) => {
    const name = nextName('case');
    await plane.cluster.create('Namespace', { metadata: { name } });
    await eventually(() => plane.admin.get(`/api/v1/namespaces/${name}/serviceaccounts/default`));
    await run(worldIn(backend, name));
  });
}

// test/sandbox/kubernetes/controller-contract.test.ts holds the stand-ins to the same cases.
describe.skipIf(lacksControlPlane())('on a real control plane', () => {
  runOnRealControlPlane(WORKLOAD_CASES);
});

describe.skipIf(lacksControlPlane())('under a real node lifecycle controller', () => {
  runOnRealControlPlane(NODE_LIFECYCLE_CASES, {
    nodeLifecycle: true,
    controllerManager: ['--node-monitor-period=500ms', '--node-monitor-grace-period=5s'],
  });

  it('the grace period, shortened above, is by default that of the stand-in', () => {
    const help = execFileSync(programPath('kube-controller-manager'), ['--help'], { encoding: 'utf8' });
    expect(/--node-monitor-grace-period .*\(default (\d+)s\)/.exec(help)?.[1]).toBe(String(MONITOR_GRACE_MS / 1000));
  });
});
