import type { Provisioner } from '../../model/api/provisioner.ts';
import type { PriceAdjustment } from '../../model/api/settings.ts';
import type { Catalog } from '../../model/catalog/catalog.ts';
import type { PlannedNode } from '../../model/plan.ts';
import { allows } from '../../model/requirements.ts';
import { sleepProblems } from '../../model/sleep.ts';
import { LABEL } from '../../model/values/names.ts';
import { standardKey } from '../../scheduling/node-facts.ts';
import type { Pricer } from '../cluster/pricer.ts';
import { listOf } from '../explain/wording.ts';
import type { Limit } from '../offerings/limits.ts';
import { offeringLabel, type TypeAndPlacement } from '../offerings/node-offering.ts';
import type { SolverState } from '../solver-state.ts';

const STANDARD_PREFIX = /^(karpenter\.sh|karpenter\.k8s\.aws|((node|topology)\.)?kubernetes\.io)\//;
const LIMITED = ['cpu', 'memory', 'nodes', 'costPerHour', 'pods', 'ephemeral-storage'];

/** What is wrong in the input, or in the prices that the plan rests on. */
export function warningsOf({ input, index, limits }: SolverState, newNodes: readonly PlannedNode[]): string[] {
  const { catalog, settings, priorities, pricer } = input;
  return [
    ...(catalog.notice ? [catalog.notice] : []),
    ...(priorities?.kind === 'invalid' ? [`The priority configuration is ignored, because ${priorities.cause}.`] : []),
    ...index.provisioners.flatMap((provisioner) => badSleepWindows(provisioner)),
    ...index.provisioners.flatMap((provisioner) => unknownKeys(provisioner, catalog)),
    ...limits.flatMap((limit) => ineffectiveLimit(limit, catalog)),
    ...ineffectiveAdjustments(settings.priceAdjustments, index.all.all),
    ...unknownSpotPrices(newNodes, pricer),
  ];
}

function badSleepWindows(provisioner: Provisioner): string[] {
  return sleepProblems(provisioner).map((problem) => `${provisioner.metadata.name}: ${problem}.`);
}

/** A requirement may name any label, so a misspelt standard one would quietly restrict nothing. */
function unknownKeys({ metadata, spec }: Provisioner, { instanceTypes }: Catalog): string[] {
  const isKnown = (key: string): boolean =>
    Object.values<string>(LABEL).includes(key) || instanceTypes.some(({ labels }) => key in labels);
  return spec.requirements.flatMap(({ key }, index) =>
    STANDARD_PREFIX.test(key) && !isKnown(standardKey(key))
      ? `${metadata.name}: spec.requirements[${index}] names ${key}, which no instance type or zone has. Check the spelling.`
      : [],
  );
}

/** Any resource may be limited, so the schema cannot catch a typo such as `cpus`. */
function ineffectiveLimit({ provisioner = 'Settings', resource }: Limit, { instanceTypes }: Catalog): string[] {
  if (LIMITED.includes(resource) || instanceTypes.some(({ accelerators }) => resource in accelerators)) return [];
  return [
    `${provisioner}: spec.limits.${resource} limits nothing, since no instance type has that resource. Use ${LIMITED.join(', ')} or a device such as nvidia.com/gpu.`,
  ];
}

/** After a typo in a key or a value, list prices would quietly apply. */
function ineffectiveAdjustments(
  adjustments: readonly PriceAdjustment[],
  offerings: readonly TypeAndPlacement[],
): string[] {
  if (offerings.length === 0) return [];
  return adjustments.flatMap(({ requirements }, index) =>
    offerings.some((offering) => requirements.every((each) => allows(each, offeringLabel(offering, each.key))))
      ? []
      : `Settings: spec.priceAdjustments[${index}] changes no price, since no provisioner can launch a node that meets its requirements.`,
  );
}

function unknownSpotPrices(nodes: readonly PlannedNode[], pricer: Pricer): string[] {
  const unpriced = nodes
    .filter((node) => node.capacityType === 'spot' && !pricer.isKnown(node))
    .map(({ instanceType }) => instanceType);
  if (unpriced.length === 0) return [];
  return [`The spot price of ${listOf(unpriced.sort())} is unknown, so it counts as the on-demand price.`];
}
