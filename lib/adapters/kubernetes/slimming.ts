import { z } from 'zod';
import type { Listing, Ref, Unreadable } from '../../controllers/ports/cluster.ts';
import { KINDS, type Kind, type ObjectOf } from '../../model/kinds.ts';
import type { KubernetesObject, Metadata } from '../../model/objects/meta.ts';
import { getOrCreate } from '../../model/values/collections.ts';
import { describeIssues } from '../../model/values/errors.ts';
import { GROUP } from '../../model/values/names.ts';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const LONGEST_ANNOTATION = 512;

const identitySchema = z.object({ metadata: z.object({ name: z.string(), namespace: z.string().optional() }) });

/** Compiled, a schema reads a pod in two thirds of the time. */
const compiled = new Map<Kind, z.ZodType<KubernetesObject>>();

/** An object as Dovetail keeps it, or why it cannot be read. */
export type Reading<T> = { object: T } | { unreadable: Unreadable };

/** Keeps only what the kind's schema names, so that the API server's JSON can be dropped at once. */
export function slim<K extends Kind>(kind: K, raw: unknown): Reading<ObjectOf<K>> {
  const schema = getOrCreate(compiled, kind, () => z.compile(KINDS[kind].schema));
  let parsed = schema.safeParse(raw);
  // Go writes some unset fields as null. Few objects have one that matters, so only those pay for a copy.
  if (!parsed.success) parsed = schema.safeParse(withoutNulls(raw));
  if (!parsed.success) {
    const ref = identitySchema.safeParse(raw).data?.metadata ?? { name: '(no name)' };
    return { unreadable: { ...ref, problem: describeIssues(parsed.error) } };
  }
  dropBulkyAnnotations(parsed.data.metadata);
  return { object: parsed.data as ObjectOf<K> };
}

export function listingOf<T>(readings: Iterable<Reading<T>>): Listing<T> {
  const listing: Listing<T> = { items: [], unreadable: [] };
  for (const reading of readings) {
    if ('object' in reading) listing.items.push(reading.object);
    else listing.unreadable.push(reading.unreadable);
  }
  return listing;
}

export function refOf(reading: Reading<{ metadata: Metadata }>): Ref {
  return 'object' in reading ? reading.object.metadata : reading.unreadable;
}

function withoutNulls(raw: unknown): unknown {
  return JSON.parse(JSON.stringify(raw ?? {}), (_, value: unknown) => value ?? undefined);
}

function dropBulkyAnnotations(metadata: Metadata): void {
  if (!metadata.annotations) return;
  const kept = Object.entries(metadata.annotations).filter(
    ([key, value]) => key !== LAST_APPLIED && (value.length <= LONGEST_ANNOTATION || key.startsWith(`${GROUP}/`)),
  );
  metadata.annotations = Object.fromEntries(kept);
}
