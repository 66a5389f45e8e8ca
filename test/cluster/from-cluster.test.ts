import { readFileSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { manifests } from '../../infra/manifests.ts';
import { apply } from '../../lib/adapters/kubernetes/apply.ts';
import { JsonLog } from '../../lib/adapters/telemetry/json-log.ts';
import { readClusterInput } from '../../lib/cli/input/cluster/from-kubeconfig.ts';
import { type ClusterOverrides, readCluster } from '../../lib/cli/input/cluster/read.ts';
import { storedCatalog } from '../../lib/controllers/shared/catalog.ts';
import { builtinCatalog } from '../../lib/model/catalog/builtin/index.ts';
import { isPaused } from '../../lib/model/pause.ts';
import { ANNOTATION, LABEL } from '../../lib/model/values/names.ts';
import { plan } from '../../lib/planning/provisioning/plan.ts';
import { dovetail } from '../cli/support.ts';
import { nextName, node, nodeTemplate, provisioner } from '../support/builders.ts';
import { documentsIn } from '../support/yaml.ts';
import { type ControlPlane, lacksControlPlane, startControlPlane } from './support/control-plane.ts';
import { eventually } from './support/eventually.ts';

const objectsIn = (file: string) => documentsIn(readFileSync(file, 'utf8'));
const namesOf = (objects: readonly { metadata: { name: string } }[]) => objects.map(({ metadata }) => metadata.name);

const deployment = (name: string, replicas: number, spec = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name, namespace: 'default' },
  spec: {
    replicas,
    selector: { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name } },
      spec: { containers: [{ name: 'main', image: 'app', resources: { requests: { cpu: '1' } } }], ...spec },
    },
  },
});

const looseDefinition = (group: string, kind: string, plural: string) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${plural}.${group}` },
  spec: {
    group,
    scope: 'Cluster',
    names: { kind, plural },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
});

// The tests follow one cluster from bare, through Karpenter, to Dovetail.
describe.skipIf(lacksControlPlane())('reading a real cluster for a plan', () => {
  let plane: ControlPlane;
  let reader: string;
  const read = (overrides: ClusterOverrides = {}) => readClusterInput({ kubeconfig: reader, ...overrides });

  function writeFile(content: unknown) {
    const path = `${plane.kubeconfig}-${nextName('file')}`;
    writeFileSync(path, JSON.stringify(content));
    return path;
  }

  /** The kubeconfig of a user with only these rights, whose token comes from an exec plugin, as on EKS. */
  async function userWith(rules: unknown[]) {
    const metadata = { name: nextName('user') };
    const apiVersion = 'rbac.authorization.k8s.io/v1';
    const objects = [
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
      { apiVersion, kind: 'ClusterRole', metadata, rules },
      {
        apiVersion,
        kind: 'ClusterRoleBinding',
        metadata,
        roleRef: { kind: 'ClusterRole', ...metadata },
        subjects: [{ kind: 'ServiceAccount', namespace: 'default', ...metadata }],
      },
    ];
    await apply(plane.api, objects);
    const path = `/api/v1/namespaces/default/serviceaccounts/${metadata.name}/token`;
    const { status } = (await plane.admin.post(path, { spec: {} })) as { status: { token: string } };
    const protocol = { apiVersion: 'client.authentication.k8s.io/v1beta1' };
    const credential = writeFile({ ...protocol, kind: 'ExecCredential', status });
    const user = { exec: { ...protocol, command: 'cat', args: [credential] } };
    return writeFile({ ...objectsIn(plane.kubeconfig)[0], users: [{ name: 'admin', user }] });
  }

  beforeAll(async () => {
    plane = await startControlPlane({ scheduler: false });
    reader = await userWith(objectsIn('docs/examples/read-only-role.yaml')[0].rules);
    await plane.cluster.create('Node', node({ name: 'old', labels: { [LABEL.region]: 'us-east-1' } }));
    await apply(plane.api, [deployment('web', 3), deployment('refused', 2, { priorityClassName: 'absent' })]);
    await eventually(async () => expect((await plane.cluster.list('Pod')).items).toHaveLength(3));
  });
  afterAll(() => plane?.stop());

  it('needs neither Dovetail nor Karpenter, and counts only the pods that exist', async () => {
    const { snapshot, settings, catalog, warnings } = await read();
    expect(namesOf(snapshot.nodes)).toEqual(['old']);
    expect(warnings).toEqual([expect.stringContaining('no provisioner')]);
    const { nodes, existing } = plan(snapshot, catalog, settings);
    expect([...nodes, ...existing].flatMap(({ pods }) => pods)).toHaveLength(3);
  });

  it.each([[[]], [['--repack']], [['--disruption']]])('serves dovetail plan --from-cluster %j', (flags) => {
    const { status, stdout } = dovetail(['plan', '--from-cluster', '--kubeconfig', reader, '-o', 'json', ...flags]);
    expect(status).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({ unschedulable: [], costPerHour: expect.any(Number) });
  });

  it("serves dovetail simulate --from-cluster, with the cluster's workloads and without its nodes and pods", () => {
    const flags = ['--from-cluster', '--kubeconfig', reader, '--trace', '-', '--hours', '0.05', '-o', 'json'];
    const { status, stdout } = dovetail(['simulate', ...flags], 'seconds,workload,replicas\n0,default/refused,1');
    const { workloads, launches, warnings } = JSON.parse(stdout);
    expect(status).toBe(0);
    expect(workloads).toMatchObject([
      { name: 'default/refused', podsCreated: 1 },
      { name: 'default/web', podsCreated: 3, podsPendingAtEnd: 0 },
    ]);
    expect(launches).toBeGreaterThan(0);
    expect(warnings.join()).not.toContain('may not read');
  });

  it('reports how far it has come', async () => {
    const counts = new Map();
    await readCluster(plane.api, {}, (kind, count) => counts.set(kind, count));
    expect(Object.fromEntries(counts)).toMatchObject({ Pod: 3, Node: 1 });
  });

  it("scales the cluster's workloads, and lays files over them", async () => {
    expect((await read({ replicas: { web: 10 } })).snapshot.pods).toHaveLength(10);
    expect((await read({ filename: [writeFile(deployment('web', 5))] })).snapshot.pods).toHaveLength(5);
    await expect(read({ replicas: { wep: 1 } })).rejects.toThrow(/--replicas wep: .*web/);
  });

  it('says what it may not read, and what that does to the plan', async () => {
    const kubeconfig = await userWith([{ apiGroups: [''], resources: ['pods', 'nodes'], verbs: ['list'] }]);
    const { snapshot, warnings } = await eventually(() => readClusterInput({ kubeconfig }));
    expect(snapshot.pods).toHaveLength(3);
    expect(warnings).toContainEqual(expect.stringMatching(/may not read daemonsets, so new nodes keep no room/));
    expect(warnings.join()).not.toContain('nodeclaims');
  });

  it('refuses to plan without the nodes', async () => {
    const kubeconfig = await userWith([{ apiGroups: [''], resources: ['pods'], verbs: ['list'] }]);
    await eventually(() =>
      expect(readClusterInput({ kubeconfig })).rejects.toThrow(/needs to list nodes.*cannot list resource "nodes"/),
    );
  });

  it("takes Karpenter's NodePools for provisioners, and skips one that it cannot read", async () => {
    const [pool, nodeClass] = objectsIn('docs/examples/karpenter.yaml');
    await apply(plane.api, [
      looseDefinition('karpenter.sh', 'NodePool', 'nodepools'),
      looseDefinition('karpenter.k8s.aws', 'EC2NodeClass', 'ec2nodeclasses'),
      { ...pool, status: { conditions: [{ type: 'Ready', status: 'True' }], resources: { cpu: '4' } } },
      { ...nodeClass, status: { subnets: [{ id: 'subnet-1', zone: 'us-east-1a' }] } },
      { ...pool, metadata: { name: 'odd' }, spec: { ...pool.spec, limits: { cpu: 'many' } } },
    ]);
    const { snapshot, warnings } = await read();
    expect([namesOf(snapshot.provisioners), namesOf(snapshot.nodeTemplates)]).toEqual([['flexible'], ['flexible']]);
    expect(warnings).toEqual([expect.stringMatching(/^cluster: NodePool odd: spec.limits.cpu: .*skipped$/)]);
    await plane.admin.delete('/apis/karpenter.sh/v1/nodepools/odd');
  });

  it("prefers Dovetail's provisioners, and takes the prices that it keeps", async () => {
    await apply(plane.api, manifests());
    await plane.cluster.create('Provisioner', provisioner());
    await plane.cluster.create('NodeTemplate', nodeTemplate());
    const kept = { ...builtinCatalog(), region: 'eu-west-1' };
    const store = { cluster: plane.cluster, log: new JsonLog('ERROR') };
    await storedCatalog.update(store, () => ({ fetchedAt: '2026-01-01T00:00:00Z', catalog: kept }));

    const { snapshot, catalog, warnings } = await read();
    expect([namesOf(snapshot.provisioners), snapshot.karpenterPools]).toEqual([['default'], []]);
    expect(catalog.region).toBe('eu-west-1');
    expect(warnings).toEqual([expect.stringContaining('is in us-east-1, but prices and zones are those of eu-west-1')]);
  });

  it("sees the cluster's pause, and the NodePools that stay Karpenter's", async () => {
    const metadata = { name: 'default', annotations: { [ANNOTATION.paused]: 'all' } };
    const settings = { apiVersion: 'dovetail.sh/v1', kind: 'Settings', metadata, spec: { coexistence: 'Karpenter' } };
    await apply(plane.api, [settings]);
    const { snapshot } = await read();
    expect(namesOf(snapshot.karpenterPools!)).toEqual(['flexible']);
    expect(snapshot.provisioners.map((each) => isPaused(each, 'launch'))).toEqual([true]);
  });
});
