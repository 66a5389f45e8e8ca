import { LABEL } from '../../model/values/names.ts';

function deployment(name: string, replicas: number, requests: Record<string, string>, rules: object = {}): object {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [{ name, resources: { requests } }], ...rules } };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name },
    spec: { replicas, selector: { matchLabels: labels }, template },
  };
}

const acrossZones = {
  topologySpreadConstraints: [
    {
      topologyKey: LABEL.zone,
      maxSkew: 1,
      whenUnsatisfiable: 'DoNotSchedule',
      labelSelector: { matchLabels: { app: 'web' } },
    },
  ],
};

const provisioner = {
  apiVersion: 'dovetail.sh/v1',
  kind: 'Provisioner',
  metadata: { name: 'default' },
  spec: {
    nodeTemplate: 'default',
    requirements: [{ key: 'karpenter.k8s.aws/instance-category', operator: 'In', values: ['c', 'm', 'r'] }],
    limits: { costPerHour: '5' },
  },
};

/** What the demo runs when it is given no files: a small shop. */
export const SAMPLE = JSON.stringify({
  apiVersion: 'v1',
  kind: 'List',
  items: [
    provisioner,
    deployment('web', 3, { cpu: '900m', memory: '1Gi' }, acrossZones),
    deployment('worker', 12, { cpu: '1200m', memory: '2Gi' }),
    deployment('cache', 3, { cpu: '500m', memory: '8Gi' }),
  ],
});
