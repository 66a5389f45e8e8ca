import { z } from 'zod';
import type { ConfigMap } from '../../model/objects/core.ts';
import { PRIORITY_CONFIG_MAP } from '../../model/values/names.ts';
import { parsePriorities } from '../../planning/expanders/priorities.ts';
import type { Context } from '../ports/index.ts';
import { StoredDocument } from './documents.ts';
import { recordEvents } from './events.ts';

const GROUPS_NAMED = 10;

/** `seen` is the text last looked at, so that each edit is reported once. `good` is the text in force. */
export const storedPriorities = new StoredDocument(
  'priorities',
  z.object({ seen: z.string().optional(), good: z.string().optional() }),
);

/**
 * Brings `storedPriorities` up to date with the priority ConfigMap, which it returns, and reports each edit once.
 * An invalid edit leaves the last good text in force. Deleting the ConfigMap withdraws it.
 */
export async function syncPriorities(context: Context): Promise<ConfigMap | undefined> {
  const [configMap, stored] = await Promise.all([
    context.cluster.get('ConfigMap', PRIORITY_CONFIG_MAP),
    storedPriorities.read(context),
  ]);
  if (!configMap) {
    if (stored?.seen !== undefined) await storedPriorities.update(context, () => ({}));
    return undefined;
  }
  // A ConfigMap without the key holds an empty configuration, which is reported like any other invalid one.
  const seen = configMap.data?.priorities ?? '';
  if (seen === stored?.seen) return configMap;

  const parsed = parsePriorities(seen);
  const good = parsed.kind === 'good' ? seen : stored?.good;
  if (await storedPriorities.update(context, () => ({ seen, good }))) {
    context.metrics.record('PriorityConfigUpdates', 1, parsed.kind === 'good' ? 'Good' : 'Invalid');
    if (parsed.kind === 'good') context.log.info('Loaded priority configuration');
    else await reportInvalid(context, configMap, parsed.cause, good !== undefined);
  }
  return configMap;
}

export async function reportUnmatched(context: Context, object: ConfigMap, groups: readonly string[]): Promise<void> {
  if (groups.length === 0) return;
  const more = groups.length > GROUPS_NAMED ? ` and ${groups.length - GROUPS_NAMED} more` : '';
  const message = `No priority matches ${groups.slice(0, GROUPS_NAMED).join(', ')}${more}. They are tried last.`;
  const reason = 'PriorityConfigMapNotMatchedGroup';
  const dedupeKey = object.metadata.resourceVersion;
  await recordEvents(context, [{ kind: 'ConfigMap', object, type: 'Warning', reason, message, dedupeKey }]);
}

async function reportInvalid(context: Context, object: ConfigMap, cause: string, hasGood: boolean): Promise<void> {
  context.log.warn('Ignored an invalid priority configuration', { cause });
  const effect = hasGood ? 'The last good one stays in force.' : 'The priority expander makes no choice.';
  const message = `The configuration is ignored: ${cause}. ${effect}`;
  await recordEvents(context, [
    { kind: 'ConfigMap', object, type: 'Warning', reason: 'PriorityConfigMapInvalid', message },
  ]);
}
