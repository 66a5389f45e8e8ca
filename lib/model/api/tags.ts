import { z } from 'zod';
import type { Labels } from '../objects/meta.ts';
import { type ValidationRule, withRules } from './rules.ts';

/** EC2 allows 50, and Dovetail needs some for itself. */
const MAX_TAGS = 40;

/** Keys by which AWS, Dovetail or a Karpenter running alongside decide whose an instance is. */
const RESERVED_KEY =
  /^(aws:|dovetail\.sh\/|kubernetes\.io\/cluster\/|karpenter\.k8s\.aws\/|eks:eks-cluster-name$|karpenter\.sh\/(nodepool|nodeclaim|provisioner-name|managed-by)$)/;

function tagsSchema(value: z.ZodString, rule: ValidationRule<Labels>): z.ZodType<Labels, Labels> {
  const count: ValidationRule<Labels> = {
    message: `must hold ${MAX_TAGS} tags at most, with keys of 1 to 128 characters`,
    holds: (tags) => Object.keys(tags).length <= MAX_TAGS && Object.keys(tags).every((key) => key && key.length <= 128),
    cel: 'self.all(key, size(key) > 0 && size(key) <= 128)',
  };
  return withRules(z.record(z.string(), value.max(256)), [count, rule], { maxProperties: MAX_TAGS });
}

/** Tags to look for. With none, a term would match everything in the account. */
export const selectorTagsSchema = tagsSchema(z.string().min(1), {
  message: 'must hold at least one tag',
  holds: (tags) => Object.keys(tags).length > 0,
  cel: 'size(self) > 0',
});

/** Tags to put on what is launched. */
export const appliedTagsSchema = tagsSchema(z.string(), {
  message:
    "must not set a tag under aws:, dovetail.sh/ or kubernetes.io/cluster/, or one that marks Karpenter's instances",
  holds: (tags) => !Object.keys(tags).some((key) => RESERVED_KEY.test(key)),
  cel: `!self.exists(key, key.matches(r'${RESERVED_KEY.source}'))`,
});
