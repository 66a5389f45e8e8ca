import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { pageOf } from '../../lib/adapters/kubernetes/protobuf/meta.ts';
import { pod } from '../../lib/adapters/kubernetes/protobuf/pod.ts';
import { type ControlPlane, lacksControlPlane, startControlPlane } from './support/control-plane.ts';
import { eventually } from './support/eventually.ts';

const PODS = '/api/v1/namespaces/default/pods';
const SINCE = '2026-01-02T03:04:05Z';

const resources = { requests: { cpu: '100m', memory: '1Gi' }, limits: { memory: '1536Mi' } };
const plain = { name: 'main', image: 'pause' };
const expression = { key: 'tier', operator: 'NotIn', values: ['a', 'b'] };
const labelSelector = { matchLabels: { app: 'web', empty: '' }, matchExpressions: [expression] };
const nodeTerm = {
  matchExpressions: [expression, { key: 'gpu', operator: 'Exists' }],
  matchFields: [{ key: 'metadata.name', operator: 'In', values: ['node-1'] }],
};
const podTerm = {
  topologyKey: 'zone',
  labelSelector,
  namespaces: ['other'],
  namespaceSelector: {},
  matchLabelKeys: ['hash'],
  mismatchLabelKeys: ['tenant'],
};
const podRules = (weight: number) => ({
  requiredDuringSchedulingIgnoredDuringExecution: [podTerm],
  preferredDuringSchedulingIgnoredDuringExecution: [{ weight, podAffinityTerm: podTerm }],
});
const claimSpec = {
  accessModes: ['ReadWriteOnce'],
  storageClassName: '',
  volumeName: 'disk',
  resources: { requests: { storage: '1Gi' } },
};

const FULL = {
  metadata: {
    name: 'full',
    labels: { app: 'web', empty: '' },
    annotations: { note: 'größer 🙂' },
    finalizers: ['example.com/held'],
    ownerReferences: [true, false].map((controller) => ({
      apiVersion: 'apps/v1',
      kind: 'ReplicaSet',
      name: `owner-${controller}`,
      uid: `uid-${controller}`,
      controller,
    })),
  },
  spec: {
    containers: [{ ...plain, resources, ports: [{ containerPort: 80, hostPort: 80, hostIP: '10.0.0.1' }] }],
    initContainers: [{ ...plain, name: 'proxy', restartPolicy: 'Always' }],
    resources,
    runtimeClassName: 'sandboxed',
    hostNetwork: true,
    nodeSelector: { disk: 'ssd' },
    affinity: {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [nodeTerm, {}] },
        preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 3, preference: nodeTerm }],
      },
      podAffinity: podRules(5),
      podAntiAffinity: podRules(7),
    },
    tolerations: [{ operator: 'Exists' }, { key: 'team', operator: 'Equal', value: 'a', effect: 'NoSchedule' }],
    topologySpreadConstraints: [
      {
        topologyKey: 'zone',
        maxSkew: 2,
        whenUnsatisfiable: 'DoNotSchedule',
        labelSelector,
        minDomains: 3,
        matchLabelKeys: ['hash'],
        nodeAffinityPolicy: 'Ignore',
        nodeTaintsPolicy: 'Honor',
      },
    ],
    volumes: [
      { name: 'data', persistentVolumeClaim: { claimName: 'data' } },
      { name: 'scratch', ephemeral: { volumeClaimTemplate: { spec: claimSpec } } },
      { name: 'temporary', emptyDir: {} },
    ],
    resourceClaims: [{ name: 'gpu', resourceClaimName: 'gpu' }],
    priorityClassName: 'low',
    schedulerName: 'other',
    schedulingGates: [{ name: 'example.com/gate' }],
    terminationGracePeriodSeconds: 0,
  },
};

const STATUS = {
  startTime: SINCE,
  nominatedNodeName: 'node-1',
  conditions: [
    { type: 'Ready', status: 'False', reason: 'Why', message: 'So.', lastTransitionTime: SINCE, observedGeneration: 1 },
    { type: 'Initialized', status: 'True' },
  ],
  containerStatuses: [{ ...plain, resources, allocatedResources: { cpu: '200m' } }],
  initContainerStatuses: [{ ...plain, name: 'proxy' }],
};

describe.skipIf(lacksControlPlane())('pods that are listed as protobuf', () => {
  let plane: ControlPlane;
  beforeAll(async () => {
    plane = await startControlPlane({ scheduler: false, controllerManager: false });
  });
  afterAll(() => plane?.stop());

  it('may be none', async () => {
    expect(await plane.cluster.list('Pod', { namespace: 'kube-system' })).toEqual({ items: [], unreadable: [] });
  });

  it('are the same as in JSON', async () => {
    const { admin, api, cluster } = plane;
    await admin.post('/apis/scheduling.k8s.io/v1/priorityclasses', { metadata: { name: 'low' }, value: -2147483648 });
    const runtime = { metadata: { name: 'sandboxed' }, handler: 'kata', overhead: { podFixed: { cpu: '250m' } } };
    await admin.post('/apis/node.k8s.io/v1/runtimeclasses', runtime);
    await admin.post(PODS, { metadata: { name: 'bound' }, spec: { nodeName: 'node-1', containers: [plain] } });
    await eventually(() => admin.post(PODS, FULL));
    await admin.patch(`${PODS}/full/status`, { status: STATUS });
    await admin.delete(`${PODS}/full`);

    const inJson = await Promise.all(
      ['bound', 'full'].map((name) => cluster.get('Pod', { namespace: 'default', name })),
    );
    // JSON would have brought the fields that no schema names, such as the images.
    expect(await api.request({ path: PODS, protobuf: pageOf(pod) })).toHaveProperty('items', inJson);
    expect(await cluster.list('Pod')).toStrictEqual({ items: inJson, unreadable: [] });
  });

  it('are refused with the cause', async () => {
    await expect(plane.cluster.list('Pod', { fieldSelector: 'spec.colour=red' })).rejects.toThrow(
      /failed with 400: field label not supported: spec.colour$/,
    );
  });
});
