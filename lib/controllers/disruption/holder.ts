import type { Context } from '../ports/index.ts';
import type { PlanningLease } from '../shared/lease.ts';
import type { View } from './input.ts';

/** An invocation of `disrupt`, while it holds the planning Lease. */
export interface DisruptionPass {
  context: Context;
  lease: PlanningLease;
  view: View;
}
