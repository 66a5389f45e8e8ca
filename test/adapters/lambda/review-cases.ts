import type { Hint } from '../../../lib/model/hints.ts';
import { ANNOTATION, API_VERSION, GATE_TAINT, LABEL, PRIORITY_CONFIG_MAP } from '../../../lib/model/values/names.ts';
import { nodeTemplate } from '../../support/builders.ts';

/* Writes and the hints that they should cause. Both the function and the match conditions are tested with them. */

interface Written {
  metadata: { name: string; namespace?: string; [field: string]: unknown };
  [field: string]: unknown;
}

export interface ReviewCase {
  title: string;
  /** The collection's path. */
  path: string;
  /** Absent for a creation. */
  before?: Written;
  /** Absent for a deletion. */
  after?: Written;
  subresource?: 'status';
  hint?: Hint;
}

const PODS_PENDING: Hint = { kind: 'PodsPending' };
const NODE_CHANGED: Hint = { kind: 'NodeChanged', node: 'it' };
const deletion = (resource: 'Provisioner' | 'NodeClaim' | 'Node'): Hint => ({
  kind: 'DeletionRequested',
  resource,
  name: 'it',
});

const event = (reason: string, kind = 'Pod') => ({
  path: '/apis/events.k8s.io/v1/namespaces/default/events',
  after: {
    metadata: { name: 'it', namespace: 'default' },
    eventTime: '2026-12-01T00:00:00.000000Z',
    reportingController: 'default-scheduler',
    reportingInstance: 'scheduler',
    action: 'Scheduling',
    type: 'Warning',
    reason,
    regarding: { kind, namespace: 'default', name: 'web-0' },
  },
});

const custom = (kind: string, spec: object, metadata = {}) => ({
  apiVersion: API_VERSION,
  kind,
  metadata: { name: kind === 'Settings' ? 'default' : 'it', ...metadata },
  spec,
});
const provisioner = (spec = {}, metadata = {}) => custom('Provisioner', { nodeTemplate: 'default', ...spec }, metadata);
const template = (spec = {}) => custom('NodeTemplate', nodeTemplate(spec).spec);
const claim = custom('NodeClaim', {
  provisioner: 'default',
  nodeTemplate: 'default',
  capacityType: 'spot',
  instanceTypes: ['m5.large'],
  requests: {},
  labels: {},
});
const paused = { annotations: { [ANNOTATION.paused]: 'all' } };

const configMap = (priorities: string, metadata = {}) => ({
  metadata: { ...PRIORITY_CONFIG_MAP, ...metadata },
  data: { priorities },
});

// The API server adds this one to every new node.
const NOT_READY = { key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' };
const STARTUP = { key: 'example.com/starting', effect: 'NoSchedule' };

function node({
  ours = true,
  taints = [GATE_TAINT] as object[],
  ready = 'False',
  second = 0,
  devices = {},
  spec = {},
} = {}) {
  return {
    metadata: { name: 'it', labels: ours ? { [LABEL.provisioner]: 'default' } : {} },
    spec: { taints: [...taints, NOT_READY], ...spec },
    status: {
      allocatable: { cpu: '2', ...devices },
      conditions: [{ type: 'Ready', status: ready, lastHeartbeatTime: `2026-12-01T00:00:0${second}Z` }],
    },
  };
}
const cordoned = { spec: { unschedulable: true }, taints: [] };

const at = (path: string, cases: Omit<ReviewCase, 'path'>[]) => cases.map((entry) => ({ path, ...entry }));
const subresource = 'status';

export const REVIEW_CASES: ReviewCase[] = [
  {
    title: 'a pod fails to schedule',
    ...event('FailedScheduling'),
    hint: { kind: 'PodsPending', pod: 'default/web-0' },
  },
  { title: 'a pod is scheduled', ...event('Scheduled') },
  { title: 'something else fails to schedule', ...event('FailedScheduling', 'Workload') },
  ...at('/apis/dovetail.sh/v1/provisioners', [
    { title: 'a provisioner is created', after: provisioner(), hint: PODS_PENDING },
    { title: 'a limit is set', before: provisioner(), after: provisioner({ limits: { cpu: 8 } }), hint: PODS_PENDING },
    { title: 'a provisioner is resumed', before: provisioner({}, paused), after: provisioner(), hint: PODS_PENDING },
    { title: 'a provisioner is labelled', before: provisioner(), after: provisioner({}, { labels: { a: 'b' } }) },
    {
      title: "a provisioner's status changes",
      before: provisioner(),
      after: { ...provisioner(), status: { nodes: 1 } },
      subresource,
    },
    { title: 'a provisioner is deleted', before: provisioner(), hint: deletion('Provisioner') },
  ]),
  ...at('/apis/dovetail.sh/v1/nodetemplates', [
    { title: 'a template is created', after: template(), hint: PODS_PENDING },
    { title: 'a template is edited', before: template(), after: template({ role: 'other' }), hint: PODS_PENDING },
    { title: 'a template is deleted', before: template() },
  ]),
  ...at('/apis/dovetail.sh/v1/settings', [
    {
      title: 'the cluster is paused',
      before: custom('Settings', {}),
      after: custom('Settings', {}, paused),
      hint: PODS_PENDING,
    },
    { title: 'the settings are deleted', before: custom('Settings', {}), hint: PODS_PENDING },
  ]),
  ...at('/apis/dovetail.sh/v1/nodeclaims', [
    { title: 'a claim is created', after: claim },
    { title: 'a claim is deleted', before: claim, hint: deletion('NodeClaim') },
  ]),
  ...at('/api/v1/namespaces/kube-system/configmaps', [
    { title: 'priorities are created', after: configMap('1: [a]'), hint: PODS_PENDING },
    { title: 'priorities are edited', before: configMap('1: [a]'), after: configMap('1: [b]'), hint: PODS_PENDING },
    {
      title: 'priorities are labelled',
      before: configMap('1: [a]'),
      after: configMap('1: [a]', { labels: { a: 'b' } }),
    },
    { title: 'priorities are deleted', before: configMap('1: [a]'), hint: PODS_PENDING },
    { title: 'another ConfigMap is created', after: configMap('', { name: 'other' }) },
  ]),
  ...at('/api/v1/namespaces/default/configmaps', [
    { title: 'priorities are created in another namespace', after: configMap('', { namespace: 'default' }) },
  ]),
  ...at('/api/v1/nodes', [
    { title: 'our node joins', after: node(), hint: { ...NODE_CHANGED, isNew: true } },
    { title: "another's node joins", after: node({ ours: false }) },
    {
      title: 'a gated node turns Ready',
      before: node(),
      after: node({ ready: 'True' }),
      subresource,
      hint: NODE_CHANGED,
    },
    {
      title: 'a cordoned node turns Ready',
      before: node(cordoned),
      after: node({ ...cordoned, ready: 'True' }),
      subresource,
      hint: NODE_CHANGED,
    },
    {
      title: 'an open node turns Ready',
      before: node({ taints: [] }),
      after: node({ taints: [], ready: 'True' }),
      subresource,
    },
    {
      title: 'a shut node sends a heartbeat',
      before: node({ ready: 'True' }),
      after: node({ ready: 'True', second: 1 }),
      subresource,
    },
    {
      title: 'a startup taint is lifted',
      before: node({ ...cordoned, taints: [STARTUP] }),
      after: node(cordoned),
      hint: NODE_CHANGED,
    },
    { title: 'a taint is added', before: node(cordoned), after: node({ ...cordoned, taints: [STARTUP] }) },
    {
      title: 'a node gets its providerID',
      before: node(),
      after: node({ spec: { providerID: 'aws:///a/i-1' } }),
      hint: NODE_CHANGED,
    },
    {
      title: 'a GPU becomes allocatable',
      before: node(),
      after: node({ devices: { 'nvidia.com/gpu': '1' } }),
      subresource,
      hint: NODE_CHANGED,
    },
    {
      title: 'a device plugin reports none',
      before: node(),
      after: node({ devices: { 'nvidia.com/gpu': '0' } }),
      subresource,
    },
    { title: 'our node is deleted', before: node(), hint: deletion('Node') },
    { title: "another's node is deleted", before: node({ ours: false }) },
  ]),
];

/** The review that the API server would send for a case. */
export function reviewOf({ path, before, after }: ReviewCase, overrides = {}) {
  const request = {
    uid: 'review-1',
    operation: before && after ? 'UPDATE' : after ? 'CREATE' : 'DELETE',
    resource: { resource: path.split('/').at(-1) },
    namespace: (after ?? before)?.metadata.namespace,
    object: after ?? null,
    oldObject: before ?? null,
    ...overrides,
  };
  return { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request };
}
