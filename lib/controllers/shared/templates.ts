import { type NodeTemplate, type ResolvedTemplate, resolvedTemplateSchema } from '../../model/api/node-template.ts';
import { type Condition, conditionOf } from '../../model/objects/meta.ts';
import { messageOf } from '../../model/values/errors.ts';
import { isSameJson } from '../../model/values/json.ts';
import { CloudError, type ClusterInfo } from '../ports/cloud.ts';
import type { Context } from '../ports/index.ts';
import { clearFailures } from './breaker.ts';
import { recordEvents } from './events.ts';
import { ignoreConflict, preconditionsOf, withCondition } from './writes.ts';

/** Whether a template's status describes its present spec, and found all that a launch needs. */
export function isResolved(template: NodeTemplate): boolean {
  const ready = conditionOf(template, 'Ready');
  return ready?.status === 'True' && ready.observedGeneration === template.metadata.generation;
}

export function resolvedOf(template: NodeTemplate): ResolvedTemplate {
  return resolvedTemplateSchema.parse(template.status);
}

/** Looks up a template's selectors and writes what they match, or why they match nothing, to its status. */
export async function resolveTemplate(
  context: Context,
  template: NodeTemplate,
  eks: ClusterInfo,
): Promise<NodeTemplate> {
  const { name, generation } = template.metadata;
  const { resolved, ready } = await lookUp(context, template, eks);
  const status = { ...template.status, ...resolved, conditions: withCondition(template, ready, context.clock.now()) };
  if (isSameJson(status, template.status)) return template;

  // An edit may have fixed what made launches fail, so it closes the template's breaker.
  const lastSeen = conditionOf(template, 'Ready')?.observedGeneration;
  const key = { scope: 'NodeTemplate', name } as const;
  if (lastSeen !== generation) await clearFailures(context, [key, { ...key, diedYoung: true }]);
  await ignoreConflict(
    context.cluster.patchStatus('NodeTemplate', { name }, { metadata: preconditionsOf(template), status }),
  );
  if (ready.message) {
    context.log.warn('Node template is not ready', { nodeTemplate: name, cause: ready.message });
    await recordEvents(context, [
      { kind: 'NodeTemplate', object: template, type: 'Warning', reason: 'NotResolved', message: ready.message },
    ]);
  }
  return { ...template, status };
}

async function lookUp(
  context: Context,
  template: NodeTemplate,
  eks: ClusterInfo,
): Promise<{ resolved?: ResolvedTemplate; ready: Condition }> {
  try {
    const resolved = await context.cloud.resolveTemplate(template, eks);
    return { resolved, ready: { type: 'Ready', status: 'True', reason: 'Resolved' } };
  } catch (error) {
    if (!(error instanceof CloudError && error.kind === 'Misconfigured')) throw error;
    return { ready: { type: 'Ready', status: 'False', reason: 'NotResolved', message: messageOf(error) } };
  }
}
