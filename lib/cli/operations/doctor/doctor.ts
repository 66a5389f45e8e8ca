import type { Operator } from '../../../controllers/ports/operator.ts';
import { messageOf } from '../../../model/values/errors.ts';
import * as account from './account-checks.ts';
import * as configuration from './configuration-checks.ts';
import { type DoctorOptions, type Facts, gatherFacts, Unknowable } from './facts.ts';
import { type Finding, skipped, warning } from './finding.ts';
import * as installation from './installation-checks.ts';

/** By the names that `-o json` gives, and in the order in which to mend them. */
const CHECKS = {
  'api-server': installation.checkApiServer,
  credentials: account.checkCredentials,
  'eks-cluster': account.checkEksCluster,
  stack: account.checkStack,
  'access-entries': account.checkAccessEntries,
  network: account.checkNetwork,
  crds: installation.checkDefinitions,
  rbac: installation.checkRbac,
  sweep: installation.checkSweep,
  webhook: installation.checkWebhook,
  'dead-letters': account.checkDeadLetters,
  provisioners: configuration.checkProvisioners,
  templates: configuration.checkTemplates,
  'node-access': account.checkNodeAccess,
  'spot-role': account.checkSpotRole,
  karpenter: configuration.checkKarpenter,
} satisfies Record<string, (facts: Facts) => Finding[]>;

/** `dovetail doctor -o json`. A check that finds several faults has an entry for each. */
export interface Diagnosis {
  healthy: boolean;
  checks: ({ check: string } & Finding)[];
}

export async function diagnose(operator: Operator, options: DoctorOptions = {}): Promise<Diagnosis> {
  const facts = await gatherFacts(operator, options);
  const checks = Object.entries(CHECKS).flatMap(([check, judge]) =>
    findingsOf(judge, facts).map((finding) => ({ check, ...finding })),
  );
  return { healthy: checks.every(({ result }) => result !== 'Failed'), checks };
}

function findingsOf(judge: (facts: Facts) => Finding[], facts: Facts): Finding[] {
  try {
    return judge(facts);
  } catch (error) {
    if (error instanceof Unknowable) return [skipped(error.message)];
    return [
      warning(`Could not check: ${messageOf(error)}`, 'Try again, or with the permissions in docs/operating.md.'),
    ];
  }
}
