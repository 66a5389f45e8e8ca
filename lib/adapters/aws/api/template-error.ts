import { CloudError } from '../../../controllers/ports/cloud.ts';
import type { NodeTemplateSpec } from '../../../model/api/node-template.ts';

/** The error for a mistake in one field of a NodeTemplate. */
export function misconfigured(field: keyof NodeTemplateSpec, problem: string): CloudError {
  return new CloudError('Misconfigured', `spec.${field}: ${problem}`);
}
