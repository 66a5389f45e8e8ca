import type { Labels } from '../../model/objects/meta.ts';
import { typeLabel, typeLabels } from '../../model/offering.ts';
import type { LaunchOption } from '../../model/plan.ts';
import { getOrCreate, groupBy, indexBy } from '../../model/values/collections.ts';
import { memoize } from '../../model/values/memoize.ts';
import { LABEL } from '../../model/values/names.ts';
import { canHold, type NodeOffering, type SizedInstanceType } from '../offerings/node-offering.ts';
import type { OfferingSet } from '../offerings/offering-set.ts';
import { fitsIn, plus, type Vector } from '../offerings/vectors.ts';
import type { PlanDraft } from './draft.ts';
import type { NewNode } from './new-node.ts';
import { substitutesFor } from './resizing.ts';

const MOST_ALTERNATIVES = 60;

export interface LaunchChoices {
  options: readonly LaunchOption[];
  /** What the node has whichever option is launched. */
  labels: Labels;
}

/** One instance type in some zones, the cheapest first. */
interface TypeInZones {
  /** Equal for the same type in the same zones. */
  id: string;
  sized: SizedInstanceType;
  offerings: readonly [NodeOffering, ...NodeOffering[]];
  option?: LaunchOption;
}

/**
 * Tells for each planned node what EC2 may launch for it. What the plan leaves of a limit is shared equally among the
 * nodes under it, so the limit holds even if every node gets its largest option.
 */
export function launchPlanner(draft: PlanDraft): (node: NewNode, zoneMatters: boolean) => LaunchChoices {
  const nodes = [...draft.nodes];
  const share = draft.limits.map(({ provisioner }, i) => {
    const sharing = nodes.filter(
      ({ offering }) => provisioner === undefined || provisioner === offering.provisioner.name,
    );
    return Math.floor((draft.remainingLimits[i] ?? 0) / Math.max(1, sharing.length));
  });
  return ({ offering, allowed, used }, zoneMatters) => {
    const { ownLabels } = offering.placement;
    // EC2 follows a ranking of zones for on-demand only. If a spot zone has no capacity, the next plan takes another.
    const isTied = zoneMatters && offering.capacityType === 'spot';
    const inZones = isTied ? allowed.withLabel(LABEL.zone, offering.zone) : allowed;
    const offerings = substitutesFor(offering, inZones).where(
      ownLabels,
      ({ placement }) => placement.ownLabels === ownLabels,
    );
    return cacheOf(offerings).launchFor(offering, used, plus(offering.limitUsage, share));
  };
}

const cacheOf = memoize((offerings: OfferingSet) => new LaunchOptionCache(offerings));

/** Offerings that differ only in type and zone. Nodes with the same options share them. */
class LaunchOptionCache {
  readonly #types: readonly TypeInZones[];
  readonly #byType: ReadonlyMap<SizedInstanceType, TypeInZones>;
  readonly #byNeed = new Map<string, LaunchChoices>();
  readonly #byChoice = new Map<string, LaunchChoices>();

  constructor({ all }: OfferingSet) {
    this.#types = [...groupBy(all, ({ sized }) => sized)].map(([sized, offerings]) => ({
      id: sized.type.name,
      sized,
      offerings,
    }));
    this.#byType = indexBy(this.#types, ({ sized }) => sized);
  }

  launchFor(planned: NodeOffering, used: Vector, allowance: Vector): LaunchChoices {
    const id = `${planned.index} ${planned.minValuesAlternatives.map(({ index }) => index)}`;
    return getOrCreate(this.#byNeed, `${id} ${used} ${allowance}`, () => {
      const types = this.#choose(planned, used, allowance);
      return getOrCreate(this.#byChoice, types.map(({ id }) => id).join(' '), () => ({
        options: types.map(optionOf),
        labels: commonLabels(types),
      }));
    });
  }

  #choose(planned: NodeOffering, used: Vector, allowance: Vector): TypeInZones[] {
    const required = new Set([planned, ...planned.minValuesAlternatives].map(({ sized }) => this.#byType.get(sized)));
    const holds = (offering: NodeOffering): boolean => canHold(offering, used, allowance);
    const usable = (entry: TypeInZones | undefined): TypeInZones | undefined =>
      !entry || entry.offerings.every(holds) ? entry : narrowed(entry, holds);
    const [first, ...others] = [...required].flatMap((entry) => usable(entry) ?? []);
    for (const entry of this.#types) {
      if (others.length >= MOST_ALTERNATIVES) break;
      const { cost, room } = entry.offerings[0];
      // A cheaper type was passed over for a reason, such as an expander's choice, and EC2 would pick it first.
      if (cost < planned.cost || !fitsIn(used, room) || required.has(entry)) continue;
      const alternative = usable(entry);
      if (alternative) others.push(alternative);
    }
    return first ? [first, ...others.sort((a, b) => a.offerings[0].index - b.offerings[0].index)] : [];
  }
}

function narrowed(
  { sized, offerings }: TypeInZones,
  test: (offering: NodeOffering) => boolean,
): TypeInZones | undefined {
  const [first, ...rest] = offerings.filter(test);
  return first && { id: [first, ...rest].map(({ index }) => index).join(), sized, offerings: [first, ...rest] };
}

function optionOf(entry: TypeInZones): LaunchOption {
  if (!entry.option) {
    const { type, capacity, allocatable } = entry.sized;
    const pricePerHourByZone: Record<string, number> = {};
    for (const { placement, pricePerHour } of entry.offerings) pricePerHourByZone[placement.zone] = pricePerHour;
    entry.option = { instanceType: type.name, capacity, allocatable, pricePerHourByZone };
  }
  return entry.option;
}

function commonLabels([first, ...others]: readonly TypeInZones[]): Labels {
  if (!first) return {};
  const { placement } = first.offerings[0];
  const inOneZone = [first, ...others].every(({ offerings }) =>
    offerings.every((offering) => offering.placement === placement),
  );
  let shared = Object.entries(typeLabels(first.sized.type));
  // The dearest differ most from the first, and soon leave few labels to compare.
  for (const { sized } of others.toReversed())
    shared = shared.filter((label) => typeLabel(sized.type, label[0]) === label[1]);
  return Object.assign(Object.fromEntries(shared), inOneZone ? placement.labels : placement.ownLabels);
}
