import { MIB } from '../../../model/values/quantity.ts';

/** What the reader refuses to go beyond. docs/plan.md states each of these. */
export const LIMITS = {
  /** Of all files together. Node.js holds no text longer than 512 MiB. */
  bytes: 500 * MIB,
  files: 20_000,
  depth: 100,
  /** How many values a file's aliases may add to those that are written out. */
  aliasedValues: 2_000_000,
  /** Kubernetes itself supports 150,000. */
  pods: 200_000,
} as const;
