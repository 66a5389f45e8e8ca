import { groupBy } from '../../model/values/collections.ts';
import { type NodeGroup, type Pool, typeLabel } from './node-offering.ts';
import { combined, fitsIn } from './vectors.ts';

export interface Span {
  key: string;
  minValues: number;
}

/** The `minValues` that bear on the choice of types. A node has one capacity type, and its pods decide its zones. */
export function spansOf({ requirements, sites }: Pool): Span[] {
  return requirements.flatMap(({ key, minValues = 1 }) =>
    minValues > 1 && !sites.some(({ labels }) => key in labels) ? [{ key, minValues }] : [],
  );
}

/**
 * Gives each group the alternatives that its provisioner's `minValues` call for, and leaves out those that find too
 * few. A group then has only the room that all of them have, so however full it is packed, they hold its pods too.
 */
export function withCompanions(groups: readonly NodeGroup[]): readonly NodeGroup[] {
  const spans = new Map<Pool, Span[]>();
  for (const pool of new Set(groups.map((group) => group.pool))) spans.set(pool, spansOf(pool));
  if ([...spans.values()].every(({ length }) => length === 0)) return groups;
  const bySite = groupBy(groups, ({ site }) => site);
  return groups.flatMap((group) => accompanied(group, bySite.get(group.site) ?? [], spans.get(group.pool) ?? []) ?? []);
}

function accompanied(group: NodeGroup, peers: readonly NodeGroup[], spans: readonly Span[]): NodeGroup | undefined {
  if (spans.length === 0) return group;
  const party = [group];
  for (const span of spans) {
    const isMet =
      recruit(party, span, peers, (peer) => fitsIn(group.room, peer.room)) ||
      recruit(party, span, nextLargest(group, peers), () => true);
    if (!isMet) return undefined;
  }
  const companions = party.slice(1);
  return {
    ...group,
    companions,
    tier: Math.max(...party.map(({ tier }) => tier)),
    room: combined(
      group.room,
      companions.map(({ room }) => room),
      Math.min,
    ),
    charges: combined(
      group.charges,
      companions.map(({ charges }) => charges),
      Math.max,
    ),
  };
}

/** Adds peers that bring a new value until the party spans enough, and says whether it does. */
function recruit(
  party: NodeGroup[],
  span: Span,
  peers: readonly NodeGroup[],
  test: (peer: NodeGroup) => boolean,
): boolean {
  const values = new Set(party.map(({ machine }) => typeLabel(machine.type, span.key)));
  values.delete(undefined);
  for (const peer of peers) {
    if (values.size >= span.minValues) break;
    if (!test(peer)) continue;
    const value = typeLabel(peer.machine.type, span.key);
    if (value === undefined || values.has(value)) continue;
    values.add(value);
    party.push(peer);
  }
  return values.size >= span.minValues;
}

/** The peers by the share of the group's room that they have in their weakest dimension, greatest first. */
function nextLargest({ room }: NodeGroup, peers: readonly NodeGroup[]): NodeGroup[] {
  const shareOf = (peer: NodeGroup): number =>
    room.reduce((least, amount, i) => (amount > 0 ? Math.min(least, (peer.room[i] ?? 0) / amount) : least), 1);
  return peers
    .map((peer) => ({ peer, share: shareOf(peer) }))
    .sort((a, b) => b.share - a.share)
    .map(({ peer }) => peer);
}
