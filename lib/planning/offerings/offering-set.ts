import { getOrCreate, groupBy } from '../../model/values/collections.ts';
import { withCompanions } from './min-values.ts';
import { canHold, labelReader, type NodeGroup } from './node-offering.ts';
import { combined, fitsIn, type Vector } from './vectors.ts';

/** The groups of a set that agree on some labels. A label that they lack is absent from `domains`. */
export interface Cell {
  domains: Readonly<Record<string, string>>;
  groups: GroupSet;
}

/**
 * Some of the market's node groups, cheapest first. A set remembers what was derived from it, so pods with the same
 * rules share one set and the groups are walked once for all of them.
 */
export class GroupSet {
  readonly all: readonly NodeGroup[];
  /** The set from which this one was derived, in one step or in several. */
  readonly #root: GroupSet;
  #members: Uint8Array | undefined;
  #offers: readonly NodeGroup[] | undefined;
  #tiers: { tier: number; groups: readonly NodeGroup[]; leastCharges: Vector }[] | undefined;
  readonly #subsets = new Map<unknown, GroupSet>();
  readonly #parts = new Map<string, Map<string | undefined, GroupSet>>();
  readonly #mostRoom = new Map<string, Vector>();
  readonly #cells = new Map<string, Cell[]>();

  constructor(all: readonly NodeGroup[], root?: GroupSet) {
    this.all = all;
    this.#root = root ?? this;
  }

  /** A set from which just these offers can be bought, with the companions that they already have. */
  static ofOffers(offers: readonly NodeGroup[]): GroupSet {
    const byIndex = (a: NodeGroup, b: NodeGroup): number => a.index - b.index;
    const set = new GroupSet(offers.flatMap((offer) => [offer, ...offer.companions]).sort(byIndex));
    set.#offers = offers.toSorted(byIndex);
    return set;
  }

  /** What can be bought from this set alone: under `minValues`, only groups that find their companions in it. */
  get offers(): readonly NodeGroup[] {
    const root = this.#root;
    this.#offers ??= root !== this && root.offers === root.all ? this.all : withCompanions(this.all);
    return this.#offers;
  }

  has(group: NodeGroup): boolean {
    if (!this.#members) {
      const members = new Uint8Array((this.all.at(-1)?.index ?? 0) + 1);
      this.all.forEach((member) => {
        members[member.index] = 1;
      });
      this.#members = members;
    }
    return this.#members[group.index] === 1 && (group.companions.length === 0 || this.#hasAll(group.companions));
  }

  /** Whether some offer holds `size` within the budgets. */
  holds(size: Vector, budgets: Vector = []): boolean {
    const mostRoom = budgets.length > 0 ? this.#mostRoom.get(budgets.join()) : undefined;
    if (mostRoom && !fitsIn(size, mostRoom)) return false;
    const { offers } = this;
    for (let i = offers.length - 1; i >= 0; i--) {
      const group = offers[i];
      if (group && fitsIn(size, group.room) && (budgets.length === 0 || fitsIn(group.charges, budgets))) return true;
    }
    // Once a limit is used up, pod after pod asks in vain. This lets most of them be refused at a glance.
    if (budgets.length > 0 && !mostRoom) {
      const rooms = offers.filter(({ charges }) => fitsIn(charges, budgets)).map(({ room }) => room);
      this.#mostRoom.set(
        budgets.join(),
        combined(
          size.map(() => 0),
          rooms,
          Math.max,
        ),
      );
    }
    return false;
  }

  /** No better tier has a group that holds `size` within the budgets. It spares a look at each tier that is used up. */
  firstTierFor(size: Vector, budgets: Vector): number {
    this.#tiers ??= [...groupBy(this.all, (group) => group.tier)]
      .sort(([a], [b]) => a - b)
      .map(([tier, groups]) => ({ tier, groups, leastCharges: leastChargesOf(groups) }));
    const found = this.#tiers.find(
      ({ groups, leastCharges }) => fitsIn(leastCharges, budgets) && groups.some((it) => canHold(it, size, budgets)),
    );
    return found?.tier ?? Infinity;
  }

  /** The groups that pass a test. `name` identifies the test: the same name must always mean the same one. */
  where(name: unknown, test: (group: NodeGroup) => boolean): GroupSet {
    let subset = this.#subsets.get(name);
    if (!subset) {
      // A common test, one named by a word or a number, mostly passes the whole market, and then no set need be walked.
      const root = this.#root;
      const passesAll = root !== this && typeof name !== 'object' && root.where(name, test) === root;
      const kept = passesAll ? this.all : this.all.filter(test);
      subset = kept.length === this.all.length ? this : new GroupSet(kept, root);
      this.#subsets.set(name, subset);
    }
    return subset;
  }

  intersect(other: GroupSet): GroupSet {
    if (other === this || other === this.#root) return this;
    if (this === other.#root) return other;
    const [small, large] = other.all.length < this.all.length ? [other, this] : [this, other];
    return small.where(large, (group) => large.has(group));
  }

  withLabel(key: string, value: string | undefined): GroupSet {
    return this.#byValue(key).get(value) ?? new GroupSet([]);
  }

  cells(keys: readonly string[]): readonly Cell[] {
    return getOrCreate(this.#cells, keys.join(), () => this.#split(keys));
  }

  #byValue(key: string): ReadonlyMap<string | undefined, GroupSet> {
    let parts = this.#parts.get(key);
    if (!parts) {
      const byValue = [...groupBy(this.all, labelReader(key))];
      parts = new Map(
        byValue.map(([value, groups]) => [value, byValue.length === 1 ? this : new GroupSet(groups, this.#root)]),
      );
      this.#parts.set(key, parts);
    }
    return parts;
  }

  #split([key, ...rest]: readonly string[]): Cell[] {
    if (key === undefined) return [{ domains: {}, groups: this }];
    return [...this.#byValue(key)].flatMap(([value, part]) =>
      part.cells(rest).map(({ domains, groups }) => ({
        domains: value === undefined ? domains : { ...domains, [key]: value },
        groups,
      })),
    );
  }

  #hasAll(groups: readonly NodeGroup[]): boolean {
    return groups.every((group) => this.has(group));
  }
}

function leastChargesOf(groups: readonly [NodeGroup, ...NodeGroup[]]): Vector {
  return combined(
    groups[0].charges,
    groups.map((group) => group.charges),
    Math.min,
  );
}
