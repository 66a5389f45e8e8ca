import { keyOf } from '../../../model/objects/meta.ts';
import type { Node } from '../../../model/objects/node.ts';
import { hasTaint } from '../../../model/taints.ts';
import { chunks } from '../../../model/values/collections.ts';
import { SECOND } from '../../../model/values/duration.ts';
import { CORDON_TAINT } from '../../../model/values/names.ts';
import { type Binding, planBindings } from '../../../planning/steering/binding-plan.ts';
import type { Unreadable } from '../../ports/cluster.ts';
import type { Context } from '../../ports/index.ts';
import { loadCatalog } from '../../shared/catalog.ts';
import { isNearDeadline } from '../../shared/deadline.ts';
import { type PlanningLease, withLease } from '../../shared/lease.ts';
import { UNFINISHED_PODS } from '../../shared/listing.ts';
import { readPlanningInput } from '../../shared/planning-input.ts';
import type { Nominations } from './nomination.ts';

const LEASE_TIMEOUT_MS = 12 * SECOND;
/** Leaves the time to nominate the other pods and to open the nodes. */
const MARGIN_MS = 25 * SECOND;
const BINDINGS_PER_CHECK = 20;

/** Binds what can safely be bound of the pods with a hard spread, to nodes that are still cordoned. */
export async function bindSpreadPods(context: Context, assignments: Nominations): Promise<void> {
  const { cluster, clock, log } = context;
  const { outcome } = await withLease(context, { timeoutMs: LEASE_TIMEOUT_MS }, async (lease) => {
    const catalog = await loadCatalog(context);
    const { input, unreadableNodes } = await readPlanningInput(context, clock, catalog, async () => {
      const { items, unreadable } = await cluster.list('Pod', UNFINISHED_PODS);
      throwIfAny(unreadable);
      return items;
    });
    throwIfAny(unreadableNodes);
    const bindings = planBindings(input, assignments);
    for (const chunk of chunks(bindings, BINDINGS_PER_CHECK)) {
      if (isNearDeadline(context, MARGIN_MS)) return;
      await confirm(context, lease, input.snapshot.nodes, chunk);
      // One at a time, and none after a failure: each is valid only because of those before it.
      for (const { pod, nodeName } of chunk) {
        await cluster.bind(pod, nodeName);
        log.debug('Bound pod', { pod: keyOf(pod), node: nodeName });
      }
    }
  });
  if (outcome === 'Busy') throw new Error('The planning Lease is busy');
}

function throwIfAny([first]: readonly Unreadable[]): void {
  if (first) throw new Error(`No spread can be checked while ${first.name} cannot be read: ${first.problem}`);
}

/** Throws unless the Lease is still held, and the nodes are as they were: the same, and cordoned. */
async function confirm(
  { cluster }: Context,
  lease: PlanningLease,
  nodes: readonly Node[],
  chunk: readonly Binding[],
): Promise<void> {
  const targets = nodes.filter(({ metadata }) => chunk.some(({ nodeName }) => nodeName === metadata.name));
  await Promise.all(
    targets.map(async ({ metadata, spec }) => {
      const latest = await cluster.get('Node', metadata);
      if (!latest || latest.metadata.uid !== metadata.uid || !latest.spec.unschedulable || hasNewTaint(spec, latest)) {
        throw new Error(`Node ${metadata.name} has changed`);
      }
    }),
  );
  await lease.confirm();
}

function hasNewTaint(before: Node['spec'], { spec }: Node): boolean {
  return spec.taints?.some((taint) => !hasTaint([CORDON_TAINT, ...(before.taints ?? [])], taint)) ?? false;
}
