import { type NodeTemplate, nodeTemplateSchema } from '../../model/api/node-template.ts';
import { type Provisioner, provisionerSchema } from '../../model/api/provisioner.ts';
import { GENERAL_PURPOSE } from '../../model/karpenter/requirements.ts';

export const DEFAULT_PROVISIONER_NOTICE =
  'The input has no provisioner, so a general-purpose default is used: on-demand amd64 nodes of the c, m and r families, generation 3 or later';

export function defaultProvisioner(): Provisioner {
  return provisionerSchema.parse({
    metadata: { name: 'default' },
    spec: { nodeTemplate: 'default', requirements: GENERAL_PURPOSE },
  });
}

/** AL2023 with nothing changed. Its selectors find the sandbox's subnets and security group. */
export function defaultTemplate(name: string): NodeTemplate {
  const discovered = [{ tags: { 'karpenter.sh/discovery': 'demo' } }];
  return nodeTemplateSchema.parse({
    metadata: { name },
    spec: {
      role: 'demo-node',
      amiSelectorTerms: [{ alias: 'al2023@latest' }],
      subnetSelectorTerms: discovered,
      securityGroupSelectorTerms: discovered,
    },
  });
}
