import type { ProvisionerSpec } from '../api/provisioner.ts';

export type ProvisionerRequirements = ProvisionerSpec['requirements'];

/** The instance types that Karpenter's first API allowed by default, and that its guides still start from. */
export const GENERAL_PURPOSE: ProvisionerRequirements = [
  { key: 'karpenter.k8s.aws/instance-category', operator: 'In', values: ['c', 'm', 'r'] },
  { key: 'karpenter.k8s.aws/instance-generation', operator: 'Gt', values: ['2'] },
];

/** Adds a requirement for each key of `allowed` that no requirement names yet. */
export function withDefaults(
  requirements: ProvisionerRequirements,
  allowed: Record<string, string[]>,
): ProvisionerRequirements {
  const isNamed = (key: string): boolean => requirements.some((each) => [key, `beta.${key}`].includes(each.key));
  const missing = Object.entries(allowed).filter(([key]) => !isNamed(key));
  return [...requirements, ...missing.map(([key, values]) => ({ key, operator: 'In' as const, values }))];
}
