import { type NodeTemplate, nodeTemplateSchema } from '../../model/api/node-template.ts';
import type { Provisioner } from '../../model/api/provisioner.ts';
import type { Node } from '../../model/objects/node.ts';
import type { Cause, Plan } from '../../model/plan.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { LABEL } from '../../model/values/names.ts';
import { formatResources, parseResources, subtractResources, sumResources } from '../../model/values/resources.ts';

/* Whether Karpenter can serve a pod is found by planning once in its place. */

const UNREGISTERED_TAINT_KEY = 'karpenter.sh/unregistered';

/** The cluster with Karpenter's NodePools for provisioners, each with what is left of its limits. */
export function asKarpenterSeesIt(snapshot: Snapshot): Snapshot {
  const { karpenterPools = [], nodes, nodeTemplates } = snapshot;
  const classes = new Set(karpenterPools.map(({ spec }) => spec.nodeTemplate));
  return {
    ...snapshot,
    provisioners: karpenterPools.map((pool) => withLimitsLeft(pool, nodes)),
    nodeTemplates: [...classes].map((name) => templateFor(name, nodeTemplates)),
    karpenterPools: [],
    priorities: undefined,
    shortages: [],
    backoffs: [],
  };
}

/** By `NAMESPACE/NAME`, the pods for which a plan in Karpenter's place bought nodes. */
export function leftToKarpenter({ nodes }: Plan): Map<string, Cause> {
  const left = new Map<string, Cause>();
  for (const pool of new Set(nodes.map(({ provisioner }) => provisioner))) {
    const message = `it is left to Karpenter, whose NodePool ${pool} can still serve it. Set that NodePool's limits to 0 to move its pods to Dovetail.`;
    const cause: Cause = { code: 'LeftToKarpenter', message };
    for (const node of nodes) if (node.provisioner === pool) for (const pod of node.pods) left.set(pod, cause);
  }
  return left;
}

/**
 * A node that is still starting is not counted: the pods that it was bought for are pending yet, and would seem to be
 * beyond the limit. Nor are Dovetail's own, which any plan counts by their provisioner's name.
 */
function withLimitsLeft(pool: Provisioner, nodes: readonly Node[]): Provisioner {
  const counted = nodes.filter((node) => {
    const { labels = {} } = node.metadata;
    return labels[LABEL.nodePool] === pool.metadata.name && !labels[LABEL.provisioner] && !isStarting(node);
  });
  const used = {
    ...sumResources(counted.map(({ status }) => parseResources(status?.capacity))),
    nodes: counted.length,
  };
  const limits = formatResources(subtractResources(parseResources(pool.spec.limits), used));
  return { ...pool, spec: { ...pool.spec, limits } };
}

function isStarting({ metadata: { labels = {} }, spec }: Node): boolean {
  if (labels[LABEL.initialized] === 'true') return false;
  return labels[LABEL.registered] === 'true' || (spec.taints ?? []).some(({ key }) => key === UNREGISTERED_TAINT_KEY);
}

/** An EC2NodeClass is not read. Its imported namesake stands for it, or else a template whose disk rules no pod out. */
function templateFor(name: string, templates: readonly NodeTemplate[]): NodeTemplate {
  const imported = templates.find(({ metadata }) => metadata.name === name);
  if (imported) return { metadata: { name }, spec: imported.spec, status: { subnets: imported.status?.subnets } };
  const any = [{ tags: { 'karpenter.sh/discovery': '*' } }];
  return nodeTemplateSchema.parse({
    metadata: { name },
    spec: {
      role: name,
      amiSelectorTerms: [{ alias: 'al2023@latest' }],
      subnetSelectorTerms: any,
      securityGroupSelectorTerms: any,
      blockDeviceMappings: [{ deviceName: '/dev/xvda', ebs: { volumeSize: '16Ti' } }],
    },
  });
}
