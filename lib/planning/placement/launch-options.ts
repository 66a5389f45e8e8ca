import type { Labels } from '../../model/objects/meta.ts';
import type { LaunchOption } from '../../model/plan.ts';
import { getOrCreate, groupBy, indexBy } from '../../model/values/collections.ts';
import { canHold, type Machine, type NodeGroup, typeLabel, typeLabels } from '../offerings/node-offering.ts';
import type { GroupSet } from '../offerings/offering-set.ts';
import { fitsIn, plus, type Vector } from '../offerings/vectors.ts';
import type { Draft } from './draft.ts';
import type { NewNode } from './new-node.ts';
import { standInsFor } from './resizing.ts';

const MOST_ALTERNATIVES = 60;

export interface Launch {
  options: readonly LaunchOption[];
  /** What the node has whichever option is launched. */
  labels: Labels;
}

/** One instance type in some zones, the cheapest first. */
interface Listing {
  /** Equal for equal listings. */
  id: string;
  machine: Machine;
  groups: readonly [NodeGroup, ...NodeGroup[]];
  option?: LaunchOption;
}

/**
 * Tells for each planned node what EC2 may launch for it. What the plan leaves of a limit is shared equally among the
 * nodes under it, so the limit holds even if every node gets its largest option.
 */
export function launchPlanner(draft: Draft): (node: NewNode) => Launch {
  const nodes = [...draft.nodes];
  const slack = draft.market.limits.map(({ provisioner }, i) => {
    const sharing = nodes.filter(({ group }) => provisioner === undefined || provisioner === group.pool.name);
    return Math.floor((draft.budgets[i] ?? 0) / Math.max(1, sharing.length));
  });
  const shelves = new Map<GroupSet, Shelf>();
  return ({ group, allowed, used }) => {
    const { ownLabels } = group.site;
    const groups = standInsFor(group, allowed).where(ownLabels, ({ site }) => site.ownLabels === ownLabels);
    return getOrCreate(shelves, groups, () => new Shelf(groups)).launchFor(group, used, plus(group.charges, slack));
  };
}

/** Groups that differ only in type and zone. Nodes with the same options share them. */
class Shelf {
  readonly #listings: readonly Listing[];
  readonly #byMachine: ReadonlyMap<Machine, Listing>;
  readonly #byNeed = new Map<string, Launch>();
  readonly #byChoice = new Map<string, Launch>();

  constructor({ all }: GroupSet) {
    this.#listings = [...groupBy(all, ({ machine }) => machine)].map(([machine, groups]) => ({
      id: machine.type.name,
      machine,
      groups,
    }));
    this.#byMachine = indexBy(this.#listings, ({ machine }) => machine);
  }

  launchFor(planned: NodeGroup, used: Vector, allowance: Vector): Launch {
    const id = `${planned.index} ${planned.companions.map(({ index }) => index)}`;
    return getOrCreate(this.#byNeed, `${id} ${used}`, () => {
      const listings = this.#choose(planned, used, allowance);
      return getOrCreate(this.#byChoice, listings.map(({ id }) => id).join(' '), () => ({
        options: listings.map(optionOf),
        labels: commonLabels(listings),
      }));
    });
  }

  #choose(planned: NodeGroup, used: Vector, allowance: Vector): Listing[] {
    const required = new Set([planned, ...planned.companions].map(({ machine }) => this.#byMachine.get(machine)));
    const holds = (group: NodeGroup): boolean => canHold(group, used, allowance);
    const usable = (listing: Listing | undefined): Listing | undefined =>
      !listing || listing.groups.every(holds) ? listing : narrowed(listing, holds);
    const [first, ...others] = [...required].flatMap((listing) => usable(listing) ?? []);
    for (const listing of this.#listings) {
      if (others.length >= MOST_ALTERNATIVES) break;
      const { cost, room } = listing.groups[0];
      // A cheaper type was passed over for a reason, such as an expander's choice, and EC2 would pick it first.
      if (cost < planned.cost || !fitsIn(used, room) || required.has(listing)) continue;
      const alternative = usable(listing);
      if (alternative) others.push(alternative);
    }
    return first ? [first, ...others.sort((a, b) => a.groups[0].index - b.groups[0].index)] : [];
  }
}

function narrowed({ machine, groups }: Listing, test: (group: NodeGroup) => boolean): Listing | undefined {
  const [first, ...rest] = groups.filter(test);
  return first && { id: [first, ...rest].map(({ index }) => index).join(), machine, groups: [first, ...rest] };
}

function optionOf(listing: Listing): LaunchOption {
  if (!listing.option) {
    const { type, capacity, allocatable } = listing.machine;
    const pricePerHourByZone: Record<string, number> = {};
    for (const { site, price } of listing.groups) pricePerHourByZone[site.zone] = price;
    listing.option = { instanceType: type.name, capacity, allocatable, pricePerHourByZone };
  }
  return listing.option;
}

function commonLabels([first, ...others]: readonly Listing[]): Labels {
  if (!first) return {};
  const { site } = first.groups[0];
  const inOneZone = [first, ...others].every(({ groups }) => groups.every((group) => group.site === site));
  let shared = Object.entries(typeLabels(first.machine.type));
  // The dearest differ most from the first, and soon leave few labels to compare.
  for (const { machine } of others.toReversed())
    shared = shared.filter((label) => typeLabel(machine.type, label[0]) === label[1]);
  return Object.assign(Object.fromEntries(shared), inOneZone ? site.labels : site.ownLabels);
}
