import type { NodeClaim } from '../../../model/api/node-claim.ts';
import { isDeleting, keyOf } from '../../../model/objects/meta.ts';
import type { Pod } from '../../../model/objects/pod.ts';
import { isPending } from '../../../model/pods.ts';
import { indexBy } from '../../../model/values/collections.ts';
import { withReplacementPods } from '../../../planning/cluster/assignments.ts';
import type { Ports } from '../../ports/index.ts';
import { doEach } from '../../shared/concurrency.ts';
import { listAll, UNBOUND_PODS } from '../../shared/listing.ts';

/** The pods with these keys that exist. They are read one by one: if each node listed them, a batch would cost the square of its size. */
export async function readPods({ cluster }: Ports, keys: readonly string[]): Promise<Pod[]> {
  const found = new Map<string, Pod | undefined>();
  await doEach(keys, async (key) => {
    const [namespace, name] = key.split('/');
    if (name) found.set(key, await cluster.get('Pod', { namespace, name }));
  });
  return keys.flatMap((key) => found.get(key) ?? []);
}

/** The pods that wait for a claim's node: those that were planned for it, and the successors of any that are gone. */
export async function podsAwaiting(ports: Ports, claim: NodeClaim): Promise<Pod[]> {
  const { plannedPods = [] } = claim.status;
  const living = (await readPods(ports, plannedPods)).filter((pod) => !isDeleting(pod));
  if (living.length === plannedPods.length) return living.filter(isPending);
  return (await listAwaiting(ports, living))(claim);
}

/** As `podsAwaiting`, for many claims from one listing. `known` are planned pods that have been read already. */
export async function listAwaiting(ports: Ports, known: readonly Pod[] = []): Promise<(claim: NodeClaim) => Pod[]> {
  const [claims, unbound] = await Promise.all([listAll(ports, 'NodeClaim'), listAll(ports, 'Pod', UNBOUND_PODS)]);
  const pods = indexBy([...known, ...unbound], keyOf);
  const claimsByName = indexBy(withReplacementPods(claims, [...pods.values()]), ({ metadata }) => metadata.name);
  return ({ metadata }) =>
    (claimsByName.get(metadata.name)?.status.plannedPods ?? []).flatMap((key) => pods.get(key) ?? []).filter(isPending);
}
