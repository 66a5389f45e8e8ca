import type { Catalog } from '../../model/catalog/catalog.ts';
import { REASON_CODES, type Reason } from '../../model/plan.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { getOrCreate } from '../../model/values/collections.ts';
import { LABEL } from '../../model/values/names.ts';
import { untoleratedTaint } from '../../scheduling/node-rules.ts';
import { spansOf } from '../offerings/min-values.ts';
import { canHold, type NodeGroup, type Pool, typeLabel } from '../offerings/node-offering.ts';
import type { Cause } from '../offerings/obstacles.ts';
import type { GroupSet } from '../offerings/offering-set.ts';
import { fitsIn, type Vector } from '../offerings/vectors.ts';
import type { Draft } from '../placement/draft.ts';
import type { Needs } from '../placement/needs.ts';
import type { Cohort } from '../placement/pod-groups.ts';
import { growthLimitCause, limitCause, overshootOf } from './limits.ts';
import { emptyPoolCause } from './no-offerings.ts';
import { selectionCause } from './selections.ts';
import { shortageCause } from './shortages.ts';
import { sizeCause } from './size.ts';
import { taintCause } from './taints.ts';
import { daemonCause, openGroups, topologyCause } from './topology.ts';
import { listOf } from './wording.ts';

interface Explaining {
  draft: Draft;
  snapshot: Snapshot;
  catalog: Catalog;
  /** Each set's offers, those that exceed the limits least first. */
  byOvershoot: Map<GroupSet, readonly NodeGroup[]>;
}

const NO_PROVISIONER: Cause = {
  code: 'NoProvisioner',
  message: 'no node has room, and there is no Provisioner. Create one.',
};

/** Tells why a finished draft has no node for a cohort: every provisioner's deciding cause, the nearest miss first. */
export function explainer(draft: Draft, snapshot: Snapshot, catalog: Catalog): (cohort: Cohort) => Reason[] {
  const context: Explaining = { draft, snapshot, catalog, byOvershoot: new Map() };
  return (cohort) => reasonsFor(cohort, context);
}

function reasonsFor({ shape, hold }: Cohort, context: Explaining): Reason[] {
  const { market } = context.draft;
  const general = hold ?? (market.pools.length === 0 ? NO_PROVISIONER : undefined);
  if (general) return [{ provisioner: '', ...general }];
  const needs = context.draft.needsOf(shape);
  return market.pools
    .toSorted((a, b) => b.provisioner.spec.weight - a.provisioner.spec.weight)
    .map((pool) => ({ provisioner: pool.name, ...causeIn(pool, needs, context) }))
    .sort((a, b) => REASON_CODES.indexOf(a.code) - REASON_CODES.indexOf(b.code));
}

/** Narrows a pool's groups rule by rule, lasting causes before passing ones. The rule that leaves none decides. */
function causeIn(pool: Pool, needs: Needs, context: Explaining): Cause {
  const { draft, snapshot, catalog } = context;
  const { shape, size } = needs;
  const inPool = (groups: GroupSet): GroupSet => groups.where(pool, (group) => group.pool === pool);

  const taint = untoleratedTaint(shape.nodeRules, pool.provisioner.spec.taints);
  if (taint) return taintCause(taint, shape);
  const offered = inPool(draft.market.groups);
  if (offered.all.length === 0) return pool.obstacle ?? emptyPoolCause(pool, snapshot, catalog);

  const admitted = inPool(draft.market.admittedBy(shape.nodeRules));
  if (admitted.all.length === 0) return selectionCause(shape.nodeRules.selections, pool, offered.all, catalog);

  const isLargeEnough = ({ room }: NodeGroup): boolean => fitsIn(size, room);
  if (!admitted.all.some(isLargeEnough)) {
    return sizeCause(admitted.all, size, draft.market.dimensions, offered.all.some(isLargeEnough), catalog);
  }

  const beside = draft.market.besideDaemons(shape, admitted);
  if (!beside.all.some(isLargeEnough)) return daemonCause(shape, admitted.all.filter(isLargeEnough));

  const cells = openGroups(draft, needs, needs.allowed);
  const open = cells.map(inPool).filter(({ all }) => all.some(isLargeEnough));
  if (open.length === 0) {
    return growthLimitCause(draft, needs, pool) ?? topologyCause(draft, needs, beside.all.filter(isLargeEnough));
  }
  const unreserved = cells.map((groups) => inPool(draft.market.unreserved(groups, size)));
  return pool.obstacle ?? choiceCause(pool, size, open, unreserved) ?? supplyCause(needs, unreserved, context);
}

function fitting(size: Vector, groups: readonly NodeGroup[]): NodeGroup[] {
  return groups.filter(({ room }) => fitsIn(size, room));
}

/** The pool has groups that suit the pod, but is not to choose them. */
function choiceCause(
  pool: Pool,
  size: Vector,
  open: readonly GroupSet[],
  unreserved: readonly GroupSet[],
): Cause | undefined {
  const hasOffer = (sets: readonly GroupSet[]): boolean => sets.some((groups) => groups.holds(size));
  if (hasOffer(unreserved)) return undefined;
  const suitable = open.flatMap(({ all }) => fitting(size, all));
  if (!hasOffer(open)) return minValuesCause(pool, suitable);
  const names = listOf(suitable.filter(({ machine }) => machine.accelerated).map(({ machine }) => machine.type.name));
  const message = `it would take an accelerator type (${names}), and those are kept for pods that need them. Select one in the pod's nodeSelector to use it all the same.`;
  return { code: 'RequirementsIncompatible', message };
}

/** It is the buying that fails. A shortage decides if the limits would have allowed what EC2 refused. */
function supplyCause(needs: Needs, sets: readonly GroupSet[], context: Explaining): Cause {
  const { draft, snapshot } = context;
  const { size } = needs;
  const inStock = sets.map((groups) => groups.where('in stock', ({ shortage }) => !shortage));
  if (inStock.some((groups) => groups.holds(size, draft.budgets))) {
    return topologyCause(
      draft,
      needs,
      inStock.flatMap(({ all }) => fitting(size, all)),
    );
  }
  const missed = sets
    .filter((groups) => groups.holds(size, draft.budgets))
    .flatMap(({ offers }) => offers.filter((group) => canHold(group, size, draft.budgets)))
    .flatMap((group) => [group, ...group.companions]);
  const nearest = nearestToLimits(inStock, size, context) ?? nearestToLimits(sets, size, context);
  return (
    shortageCause(missed, snapshot.now) ?? (nearest ? limitCause(nearest, draft) : topologyCause(draft, needs, []))
  );
}

function nearestToLimits(
  sets: readonly GroupSet[],
  size: Vector,
  { draft, byOvershoot }: Explaining,
): NodeGroup | undefined {
  const closerFirst = (a: NodeGroup, b: NodeGroup): number => overshootOf(a, draft) - overshootOf(b, draft);
  return sets
    .map((groups) => getOrCreate(byOvershoot, groups, () => groups.offers.toSorted(closerFirst)))
    .flatMap((offers) => offers.find(({ room }) => fitsIn(size, room)) ?? [])
    .sort(closerFirst)[0];
}

function minValuesCause(pool: Pool, suitable: readonly NodeGroup[]): Cause {
  const spans = spansOf(pool).map(({ key, minValues }) => {
    const values = new Set(suitable.flatMap(({ machine }) => typeLabel(machine.type, key) ?? []));
    return { key, minValues, values };
  });
  const [{ key, minValues, values } = { key: LABEL.instanceType, minValues: 0, values: new Set<string>() }] =
    spans.sort((a, b) => a.values.size - a.minValues - (b.values.size - b.minValues));
  const found =
    values.size < minValues ? `span only ${values.size} (${listOf(values)})` : 'do not span that many in any one zone';
  const message = `minValues asks for ${minValues} values of ${key}, and the types that suit the pod ${found}. Lower minValues, or allow more types.`;
  return { code: 'RequirementsIncompatible', message };
}
