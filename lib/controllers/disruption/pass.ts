import type { Context } from '../ports/index.ts';
import type { PlanningLease } from '../shared/lease.ts';
import type { InputReader } from './input.ts';

/** An invocation of `disrupt`, while it holds the planning Lease. */
export interface DisruptionPass {
  context: Context;
  lease: PlanningLease;
  reader: InputReader;
  /** How soon each move that waits must be checked again, unless a hint ends its wait. */
  waitsMs: number[];
  /** What single moves failed with. They stop no other move, and fail the invocation at its end. */
  errors: unknown[];
}
