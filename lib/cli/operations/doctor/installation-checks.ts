import { z } from 'zod';
import type { AnyObject } from '../../../controllers/ports/operator.ts';
import { ageMs } from '../../../controllers/shared/age.ts';
import { isDeleting } from '../../../model/objects/meta.ts';
import { formatDuration } from '../../../model/values/duration.ts';
import { messageOf } from '../../../model/values/errors.ts';
import { isSameJson } from '../../../model/values/json.ts';
import { plural } from '../../../model/values/text.ts';
import { functionGroups, missingPermissions } from './access-rules.ts';
import { APPLY_MANIFESTS, type CheckResult, failed, passed, warning } from './check-result.ts';
import { type Facts, orUndefined } from './facts.ts';
import { PROBE_TIMEOUT_MS } from './probe.ts';

/* Whether what `dovetail manifests` installs is there, and the functions are heard from. */

const APPLY_WEBHOOKS = 'Run `dovetail manifests --webhook-url URL | kubectl apply -f -`, as in docs/install.md.';
const READ_LOGS = 'See "Sweep stopped" and "Function errors" in docs/runbook.md.';

const definitionSchema = z.object({
  spec: z.object({ versions: z.array(z.object({ name: z.string(), served: z.boolean(), schema: z.unknown() })) }),
});
const webhooksSchema = z.object({ webhooks: z.array(z.object({ name: z.string() })).default([]) });
/** What a policy or its binding enforces, without the fields that the API server fills in. */
const enforcementSchema = z.object({
  spec: z.object({
    variables: z.unknown().optional(),
    validations: z.unknown().optional(),
    validationActions: z.unknown().optional(),
  }),
});

export function checkApiServer({ serverVersion, address }: Facts): CheckResult[] {
  try {
    return [passed(`${address?.server} runs Kubernetes ${serverVersion()}.`)];
  } catch (error) {
    const remedy = 'Check --kubeconfig and --context. `aws eks update-kubeconfig --name CLUSTER` writes a kubeconfig.';
    return [failed(messageOf(error), remedy)];
  }
}

export function checkDefinitions({ shipped, definitions }: Facts): CheckResult[] {
  const wanted = shipped.filter(({ kind }) => kind === 'CustomResourceDefinition');
  const missing: string[] = [];
  const different: string[] = [];
  for (const definition of wanted) {
    const stored = findStored(definition, definitions());
    if (!stored) missing.push(definition.metadata.name);
    else if (!isSameJson(versionsOf(definition), versionsOf(stored))) different.push(definition.metadata.name);
  }
  const results: CheckResult[] = [];
  if (missing.length > 0) results.push(failed(`Not installed: ${missing.join(', ')}.`, APPLY_MANIFESTS));
  if (different.length > 0) {
    const remedy = `Use the dovetail that the stack was deployed from. ${APPLY_MANIFESTS}`;
    results.push(failed(`From another version of Dovetail than this one: ${different.join(', ')}.`, remedy));
  }
  return results.length > 0 ? results : [passed(`All ${wanted.length} are installed, and match this version.`)];
}

export function checkRbac({ shipped, accessRules }: Facts): CheckResult[] {
  const wanted = shipped.filter(({ kind }) => kind === 'Namespace' || /Role(Binding)?$/.test(kind));
  const problems = wanted.flatMap((object) => {
    const stored = findStored(object, accessRules());
    const lacking = stored && missingPermissions(object, stored);
    const title = `${object.kind} ${object.metadata.name}`;
    if (!lacking) return `${title} is missing`;
    return lacking.length > 0 ? `${title} lacks ${lacking.join(', ')}` : [];
  });
  const more =
    problems.length > 1 ? ` In all, ${problems.length} of ${wanted.length} objects are missing or incomplete.` : '';
  if (problems.length > 0) return [failed(`${problems[0]}.${more}`, APPLY_MANIFESTS)];
  return [passed(`The roles and bindings of ${plural(functionGroups(shipped).length, 'function')} are complete.`)];
}

/** Without the policies Dovetail works, with more rights than it needs. Those of another version may refuse its writes. */
export function checkAdmissionPolicies({ shipped, admissionPolicies }: Facts): CheckResult[] {
  const wanted = shipped.filter(({ kind }) => kind.startsWith('ValidatingAdmissionPolicy'));
  const results = wanted.flatMap((object) => {
    const stored = findStored(object, admissionPolicies());
    const title = `${object.kind} ${object.metadata.name}`;
    if (!stored) return warning(`${title} is missing, so RBAC alone limits what the functions write.`, APPLY_MANIFESTS);
    const isSame = isSameJson(enforcementSchema.parse(object), enforcementSchema.parse(stored));
    return isSame ? [] : failed(`${title} differs from that of this version of Dovetail.`, APPLY_MANIFESTS);
  });
  const worst = results.find(({ result }) => result === 'Failed') ?? results[0];
  return [worst ?? passed('Each function is confined to the fields that it writes.')];
}

export function checkWebhook({ shipped, webhooks, isDelivered, stack }: Facts): CheckResult[] {
  const stored = webhooks();
  const isDeployed = orUndefined(stack)?.parameters.Webhook;
  if (isDeployed === 'false') {
    const remove = 'Run `kubectl delete validatingwebhookconfiguration dovetail`.';
    return stored
      ? [failed('The cluster calls a webhook, but the stack has none.', remove)]
      : [passed('The stack has none, so the sweep finds the work, up to a minute later.')];
  }
  if (!stored) {
    const message = 'The cluster has no webhook configuration, so pods wait up to a minute for the sweep.';
    return [(isDeployed ? failed : warning)(message, APPLY_WEBHOOKS)];
  }
  const namesIn = (object: unknown): string[] => webhooksSchema.parse(object).webhooks.map(({ name }) => name);
  const missing = shipped.flatMap(namesIn).filter((name) => !namesIn(stored).includes(name));
  if (missing.length > 0) return [failed(`The configuration lacks ${missing.join(', ')}.`, APPLY_WEBHOOKS)];
  if (isDelivered()) return [passed('A probe went from the API server through the webhook to provision.')];
  const remedy = `If the sweep is well, the URL or its secret is probably old. ${APPLY_WEBHOOKS}`;
  return [failed(`A probe did not reach provision within ${formatDuration(PROBE_TIMEOUT_MS)}.`, remedy)];
}

export function checkSweep({ health, now }: Facts): CheckResult[] {
  const { problems, lastSweepAt } = health();
  if (problems.length > 0) return problems.map((problem) => failed(problem, READ_LOGS));
  return [passed(`It did all its chores ${formatDuration(ageMs(lastSweepAt, now))} ago, and no work is overdue.`)];
}

/** Without empty lists, which the API server does not store. */
function versionsOf(definition: AnyObject): unknown {
  const text = JSON.stringify(definitionSchema.parse(definition).spec.versions);
  return JSON.parse(text, (_key, value: unknown) => (Array.isArray(value) && value.length === 0 ? undefined : value));
}

function findStored({ kind, metadata }: AnyObject, stored: readonly AnyObject[]): AnyObject | undefined {
  return stored.find((each) => each.kind === kind && each.metadata.name === metadata.name && !isDeleting(each));
}
