import { z } from 'zod';
import { NAMESPACE } from '../../model/values/names.ts';
import { type Store, StoredDocument } from './documents.ts';

const KEPT = 5;
const PROBE = new RegExp(`^${NAMESPACE}/doctor-([0-9a-f]{32})$`);

/** The ids of the latest probes that came all the way from the API server, through the webhook, to `provision`. */
export const storedProbes = new StoredDocument('probes', z.array(z.string()));

/** A probe is a `FailedScheduling` Event about a pod of this name, which does not exist. */
export function probePodName(id: string): string {
  return `doctor-${id}`;
}

/** `pods` are those that hints named, as `NAMESPACE/NAME`. */
export async function acknowledgeProbes(store: Store, pods: Iterable<string>): Promise<void> {
  const ids = [...pods].flatMap((pod) => PROBE.exec(pod)?.[1] ?? []);
  if (ids.length > 0) await storedProbes.update(store, (stored = []) => [...new Set([...stored, ...ids])].slice(-KEPT));
}
