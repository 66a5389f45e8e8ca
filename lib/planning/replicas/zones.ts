import { getOrCreate } from '../../model/values/collections.ts';
import { LABEL } from '../../model/values/names.ts';
import { canHold, type NodeOffering, nodeGroupId } from '../offerings/node-offering.ts';
import type { OfferingSet } from '../offerings/offering-set.ts';
import { fitsIn, plus } from '../offerings/vectors.ts';
import type { PlanDraft } from '../placement/draft.ts';
import type { NewNode } from '../placement/new-node.ts';
import { substitutesFor } from '../placement/resizing.ts';
import { type ReplicaLocations, ROUNDING } from './concentration.ts';
import type { Distribution } from './distribution.ts';

/** Chooses the zones of new nodes whose pods may run in several. */
export class ZoneChooser {
  readonly #draft: PlanDraft;
  readonly #distribution: Distribution;
  /** Large plans have many nodes that are alike. */
  readonly #alternatives = new Map<OfferingSet, Map<string, NodeOffering[]>>();

  constructor(draft: PlanDraft, distribution: Distribution) {
    this.#draft = draft;
    this.#distribution = distribution;
  }

  /** Gives each node the best of the zones that cost no more, the dearest node first. */
  chooseForFree(nodes: Iterable<NewNode>): void {
    for (const node of [...nodes].sort((a, b) => b.offering.cost - a.offering.cost)) this.#choose(node, 0);
  }

  /** Pays up to `budget` dollars an hour for dearer zones, first where that buys the most. Returns the nodes. */
  chooseWithin(budget: number): NewNode[] {
    const offers = [...this.#draft.nodes]
      .flatMap((node) => this.#offersFor(node, budget))
      .filter(({ gain }) => gain > ROUNDING)
      .sort((a, b) => a.extra / a.gain - b.extra / b.gain);
    let left = budget;
    const moved = new Set<NewNode>();
    for (const { node, extra } of offers) {
      const before = node.offering;
      if (extra <= left + ROUNDING) this.#choose(node, Math.max(0, extra));
      if (node.offering !== before) moved.add(node);
      left -= node.offering.cost - before.cost;
    }
    return [...moved];
  }

  #choose(node: NewNode, budget: number): void {
    const { bills } = this.#distribution;
    const othersIn = ({ zone }: NodeOffering): number =>
      (bills.get(zone) ?? 0) - (zone === node.offering.zone ? node.offering.cost : 0);
    // At equal gain and price, the zone with the smallest bill leaves the most choice to later nodes.
    const isBetter = (a: ZoneOffer, b: Omit<ZoneOffer, 'node' | 'held'>): boolean =>
      (rounded(a.gain - b.gain) || rounded(b.extra - a.extra) || rounded(othersIn(b.offering) - othersIn(a.offering))) >
      0;

    let best: ZoneOffer | undefined;
    const staying = { offering: node.offering, gain: 0, extra: 0 };
    for (const offer of this.#offersFor(node, budget)) if (isBetter(offer, best ?? staying)) best = offer;
    if (!best) return;
    this.#distribution.changeOffering(node.offering, best.offering, best.held);
    this.#draft.changeOffering(node, best.offering);
  }

  #offersFor(node: NewNode, budget: number): ZoneOffer[] {
    if (isTiedToZone(this.#draft, node)) return [];
    const { cost, limitUsage } = node.offering;
    const remainingLimits = plus(this.#draft.remainingLimits, limitUsage);
    const affordable = this.#cheapestInEachZone(node).filter(
      (offering) =>
        offering !== node.offering &&
        offering.cost <= cost + budget + ROUNDING &&
        canHold(offering, node.used, remainingLimits),
    );
    if (affordable.length === 0) return [];
    const held = this.#distribution.replicasOn(node);
    return affordable.map((offering) => ({
      node,
      held,
      offering,
      gain: this.#distribution.gainOfZone(node, held, offering.zone),
      extra: offering.cost - cost,
    }));
  }

  #cheapestInEachZone({ offering: planned, allowed, used }: NewNode): NodeOffering[] {
    const known = getOrCreate(this.#alternatives, allowed, () => new Map<string, NodeOffering[]>());
    return getOrCreate(known, `${planned.index} ${used}`, () => {
      const substitutes = substitutesFor(planned, allowed);
      const zoneCount = substitutes.byDomain([LABEL.zone]).length;
      const byZone = new Map<string, NodeOffering>();
      for (const offering of substitutes.launchable) {
        if (byZone.has(offering.zone) || !fitsIn(used, offering.room) || !this.#isLike(offering, planned)) continue;
        if (byZone.set(offering.zone, offering).size === zoneCount) break;
      }
      return [...byZone.values()];
    });
  }

  /** The provisioner and the capacity type stay, and so does whatever an expander chose. */
  #isLike(offering: NodeOffering, planned: NodeOffering): boolean {
    if (offering.placement.ownLabels !== planned.placement.ownLabels) return false;
    if (offering.lowSpotDiversity && !planned.lowSpotDiversity) return false;
    const { expanders, priorities } = this.#draft.index;
    if (!expanders) return true;
    const priorityOf = (each: NodeOffering): number | undefined => priorities?.priorityOf(nodeGroupId(each));
    return offering.sized === planned.sized && priorityOf(offering) === priorityOf(planned);
  }
}

interface ZoneOffer {
  node: NewNode;
  /** The replicas on it. */
  held: ReadonlyMap<ReplicaLocations, number>;
  offering: NodeOffering;
  /** By how much the concentration falls. */
  gain: number;
  /** Dollars an hour. */
  extra: number;
}

function rounded(difference: number): number {
  return Math.abs(difference) > ROUNDING ? difference : 0;
}

/** Whether the spread or the affinity of some pod counts on the node's zone. */
function isTiedToZone(draft: PlanDraft, { contents }: NewNode): boolean {
  return contents.some(({ shape }) => draft.needsOf(shape).domainKeys.includes(LABEL.zone));
}
