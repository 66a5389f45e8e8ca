import { DISRUPTION_BUDGET_CASES } from './disruption-budgets.ts';
import { JOB_CASES } from './jobs.ts';
import { REPLICA_SET_CASES } from './replica-sets.ts';
import { SCHEDULER_CASES } from './scheduler.ts';
import { STATEFUL_SET_CASES } from './stateful-sets.ts';

/** What a control plane and its stand-ins both do. These cases can share one cluster. */
export const WORKLOAD_CASES = {
  ...REPLICA_SET_CASES,
  ...STATEFUL_SET_CASES,
  ...JOB_CASES,
  ...SCHEDULER_CASES,
  ...DISRUPTION_BUDGET_CASES,
};
