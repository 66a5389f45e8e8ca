import { z } from 'zod';
import type { AnyObject } from '../../../controllers/ports/operator.ts';

const names = z.array(z.string());
const named = z.object({ kind: z.string(), name: z.string() });
const ruleSchema = z.object({
  apiGroups: names.default([]),
  resources: names.default([]),
  verbs: names,
  resourceNames: names.default([]),
});
type ParsedRule = z.infer<typeof ruleSchema>;

/** A role or a binding. */
const roleOrBindingSchema = z.object({
  rules: z.array(ruleSchema).nullish(),
  subjects: z.array(named).default([]),
  roleRef: named.optional(),
});

/** The groups that the shipped bindings name: one for each function that enters the cluster. */
export function functionGroups(shipped: readonly AnyObject[]): string[] {
  return [...new Set(shipped.flatMap((object) => roleOrBindingSchema.parse(object).subjects.map(({ name }) => name)))];
}

/** What a stored role or binding lacks of the shipped one. To grant more is no fault. */
export function missingPermissions(shipped: AnyObject, stored: AnyObject): string[] {
  const [wanted, held] = [roleOrBindingSchema.parse(shipped), roleOrBindingSchema.parse(stored)];
  const permissions = (wanted.rules ?? []).flatMap((rule) =>
    rule.resources.flatMap((resource) =>
      rule.verbs
        .filter(
          (verb) => !held.rules?.some((other) => covers(other, { ...rule, resources: [resource], verbs: [verb] })),
        )
        .map((verb) => `${verb} ${resource}`),
    ),
  );
  const groups = wanted.subjects.filter(
    (one) => !held.subjects.some(({ kind, name }) => kind === one.kind && name === one.name),
  );
  const role = wanted.roleRef?.name === held.roleRef?.name ? [] : [`the role ${wanted.roleRef?.name}`];
  return [...permissions, ...groups.map(({ name }) => `the group ${name}`), ...role];
}

function covers(held: ParsedRule, wanted: ParsedRule): boolean {
  const has = (field: keyof ParsedRule): boolean =>
    held[field].includes('*') || wanted[field].every((name) => held[field].includes(name));
  const isNamedEnough = held.resourceNames.length === 0 || (wanted.resourceNames.length > 0 && has('resourceNames'));
  return has('apiGroups') && has('resources') && has('verbs') && isNamedEnough;
}
