import { MIB } from '../../model/values/quantity.ts';

/** What `simulate` refuses to go beyond. docs/simulate.md states each of these. */
export const SIMULATION_LIMITS = {
  traceBytes: 20 * MIB,
  traceRows: 100_000,
  /** 31 days. */
  hours: 744,
  /** At any one time, without DaemonSets' pods. */
  pods: 20_000,
} as const;
