import type { Context } from '../ports/index.ts';
import type { PlanningLease } from '../shared/lease.ts';
import type { View } from './view.ts';

/** An invocation of `disrupt`, while it holds the planning Lease. */
export interface Holder {
  context: Context;
  lease: PlanningLease;
  view: View;
}
