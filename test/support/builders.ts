import type { z } from 'zod';
import { nodeTemplateSchema, type nodeTemplateSpecSchema } from '../../lib/model/api/node-template.ts';
import { provisionerSchema, type provisionerSpecSchema } from '../../lib/model/api/provisioner.ts';
import type { Labels, Metadata } from '../../lib/model/objects/meta.ts';
import type { Node } from '../../lib/model/objects/node.ts';
import type { Pod, PodSpec } from '../../lib/model/objects/pod.ts';
import type { DaemonSet } from '../../lib/model/objects/workloads.ts';
import { LABEL } from '../../lib/model/values/names.ts';
import type { ResourceList } from '../../lib/model/values/resources.ts';

/* Valid objects with unique, sequential names, so that a test states only what matters. */

let sequence = 0;
export const nextName = (prefix: string) => `${prefix}-${++sequence}`;

export interface PodOptions extends Partial<PodSpec> {
  name?: string;
  namespace?: string;
  labels?: Labels;
  requests?: ResourceList;
  metadata?: Partial<Metadata>;
  status?: Pod['status'];
}

export function pod(options: PodOptions = {}): Pod {
  const { name = nextName('pod'), namespace = 'default', labels, requests, metadata, status, ...spec } = options;
  return {
    metadata: { name, namespace, labels, ...metadata },
    spec: { containers: [{ name: 'main', resources: { requests } }], ...spec },
    status,
  };
}

export function pods(count: number, options: PodOptions = {}): Pod[] {
  return Array.from({ length: count }, () => pod(options));
}

export function daemonSet({ name = nextName('daemon'), ...options }: PodOptions = {}): DaemonSet {
  const { metadata, spec } = pod({ name, labels: { app: name }, ...options });
  const { labels } = metadata;
  return { metadata, spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } } };
}

export interface NodeOptions extends Partial<Node['spec']> {
  name?: string;
  labels?: Labels;
  allocatable?: ResourceList;
  capacity?: ResourceList;
  ready?: boolean;
  metadata?: Partial<Metadata>;
}

export function node(options: NodeOptions = {}): Node {
  const { name = nextName('node'), labels, allocatable, capacity, ready = true, metadata, ...spec } = options;
  const room = { cpu: '4', memory: '16Gi', pods: '58', ...allocatable };
  return {
    metadata: { name, labels: { [LABEL.hostname]: name, ...labels }, ...metadata },
    spec,
    status: {
      capacity: { ...room, ...capacity },
      allocatable: room,
      conditions: [{ type: 'Ready', status: ready ? 'True' : 'False' }],
    },
  };
}

type Named<Schema> = Partial<z.input<Schema>> & { name?: string; metadata?: Partial<Metadata> };

export function provisioner({ name = 'default', metadata, ...spec }: Named<typeof provisionerSpecSchema> = {}) {
  return provisionerSchema.parse({ metadata: { name, ...metadata }, spec: { nodeTemplate: 'default', ...spec } });
}

export function nodeTemplate({ name = 'default', metadata, ...spec }: Named<typeof nodeTemplateSpecSchema> = {}) {
  const discovered = [{ tags: { 'karpenter.sh/discovery': 'demo' } }];
  return nodeTemplateSchema.parse({
    metadata: { name, ...metadata },
    spec: {
      ...(spec.instanceProfile ? {} : { role: 'demo-node' }),
      amiSelectorTerms: [{ alias: 'al2023@latest' }],
      subnetSelectorTerms: discovered,
      securityGroupSelectorTerms: discovered,
      ...spec,
    },
  });
}

/** A requirement that allows only these instance types. */
export const onlyTypes = (...values: string[]) => ({ key: LABEL.instanceType, operator: 'In' as const, values });
