import type { NodeTemplate } from '../../model/api/node-template.ts';
import { messageOf } from '../../model/values/errors.ts';
import type { ClusterInfo } from '../ports/cloud.ts';
import type { Context } from '../ports/index.ts';
import { readSurroundings, type Surroundings } from '../shared/snapshot.ts';
import { isResolved, resolveTemplate } from '../shared/templates.ts';
import { discardUncommitted } from './commit.ts';

export async function describeOwnCluster({ cloud }: Context): Promise<ClusterInfo> {
  const eks = await cloud.describeCluster();
  if (!eks) throw new Error('EKS says that the cluster does not exist');
  return eks;
}

/** What the holder of the planning Lease plans on: no claim is left uncommitted, and every template is looked up. */
export async function readForPlanning(context: Context, eks: ClusterInfo): Promise<Surroundings> {
  let surroundings = await readSurroundings(context);
  // Drafts that appear from here on were written after this holder took the Lease, so they can never be committed.
  if (await discardUncommitted(context, surroundings.claims)) surroundings = await readSurroundings(context);
  const nodeTemplates = await Promise.all(surroundings.nodeTemplates.map((template) => usable(context, template, eks)));
  return { ...surroundings, nodeTemplates };
}

async function usable(context: Context, template: NodeTemplate, eks: ClusterInfo): Promise<NodeTemplate> {
  if (isResolved(template)) return template;
  try {
    return await resolveTemplate(context, template, eks);
  } catch (error) {
    const message = messageOf(error);
    context.log.warn('Could not look up a node template', { nodeTemplate: template.metadata.name, cause: message });
    return {
      ...template,
      status: { conditions: [{ type: 'Ready', status: 'False', reason: 'LookupFailed', message }] },
    };
  }
}
