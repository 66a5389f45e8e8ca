import { typeLabel } from '../../model/offering.ts';
import { groupBy } from '../../model/values/collections.ts';
import type { NodeOffering, ResolvedProvisioner } from './node-offering.ts';
import { combined, fitsIn } from './vectors.ts';

export interface MinValues {
  key: string;
  minValues: number;
}

/** The `minValues` that bear on the choice of types. A node has one capacity type, and its pods decide its zones. */
export function minValuesOf({ requirements, placements }: ResolvedProvisioner): MinValues[] {
  return requirements.flatMap(({ key, minValues = 1 }) =>
    minValues > 1 && !placements.some(({ labels }) => key in labels) ? [{ key, minValues }] : [],
  );
}

/**
 * Gives each offering the alternatives that its provisioner's `minValues` call for, and leaves out those that find too
 * few. An offering then has only the room that all of them have, so however full it is packed, they hold its pods too.
 */
export function withMinValuesAlternatives(offerings: readonly NodeOffering[]): readonly NodeOffering[] {
  const rules = new Map<ResolvedProvisioner, MinValues[]>();
  for (const provisioner of new Set(offerings.map((offering) => offering.provisioner)))
    rules.set(provisioner, minValuesOf(provisioner));
  if ([...rules.values()].every(({ length }) => length === 0)) return offerings;
  const byPlacement = groupBy(offerings, ({ placement }) => placement);
  return offerings.flatMap(
    (offering) =>
      withAlternatives(offering, byPlacement.get(offering.placement) ?? [], rules.get(offering.provisioner) ?? []) ??
      [],
  );
}

function withAlternatives(
  offering: NodeOffering,
  peers: readonly NodeOffering[],
  rules: readonly MinValues[],
): NodeOffering | undefined {
  if (rules.length === 0) return offering;
  const chosen = [offering];
  for (const rule of rules) {
    const isMet =
      addUntilMet(chosen, rule, peers, (peer) => fitsIn(offering.room, peer.room)) ||
      addUntilMet(chosen, rule, nextLargest(offering, peers), () => true);
    if (!isMet) return undefined;
  }
  const minValuesAlternatives = chosen.slice(1);
  return {
    ...offering,
    minValuesAlternatives,
    tier: Math.max(...chosen.map(({ tier }) => tier)),
    room: combined(
      offering.room,
      minValuesAlternatives.map(({ room }) => room),
      Math.min,
    ),
    limitUsage: combined(
      offering.limitUsage,
      minValuesAlternatives.map(({ limitUsage }) => limitUsage),
      Math.max,
    ),
  };
}

/** Adds peers that bring a new value until `chosen` has enough values, and says whether it has. */
function addUntilMet(
  chosen: NodeOffering[],
  rule: MinValues,
  peers: readonly NodeOffering[],
  test: (peer: NodeOffering) => boolean,
): boolean {
  const values = new Set(chosen.map(({ sized }) => typeLabel(sized.type, rule.key)));
  values.delete(undefined);
  for (const peer of peers) {
    if (values.size >= rule.minValues) break;
    if (!test(peer)) continue;
    const value = typeLabel(peer.sized.type, rule.key);
    if (value === undefined || values.has(value)) continue;
    values.add(value);
    chosen.push(peer);
  }
  return values.size >= rule.minValues;
}

/** The peers by the share of the offering's room that they have in their weakest dimension, greatest first. */
function nextLargest({ room }: NodeOffering, peers: readonly NodeOffering[]): NodeOffering[] {
  const shareOf = (peer: NodeOffering): number =>
    room.reduce((least, amount, i) => (amount > 0 ? Math.min(least, (peer.room[i] ?? 0) / amount) : least), 1);
  return peers
    .map((peer) => ({ peer, share: shareOf(peer) }))
    .sort((a, b) => b.share - a.share)
    .map(({ peer }) => peer);
}
