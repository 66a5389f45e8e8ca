import { type Condition, conditionOf } from '../../../lib/model/objects/meta.ts';
import { isNodeReady, type Node, type Taint } from '../../../lib/model/objects/node.ts';
import { isPodReady } from '../../../lib/model/pods.ts';
import { hasTaint } from '../../../lib/model/taints.ts';
import { groupBy } from '../../../lib/model/values/collections.ts';
import { SECOND } from '../../../lib/model/values/duration.ts';
import { LABEL } from '../../../lib/model/values/names.ts';
import { byNodeName } from '../indexes.ts';
import { NOT_READY, UNREACHABLE } from '../node-taints.ts';
import { timestampOf } from '../revisions.ts';
import { awaitWrites, type Controller, type ControllerContext, workQueue } from './work-queue.ts';

/* kube-controller-manager's defaults. */
export const MONITOR_GRACE_MS = 50 * SECOND;
const TAINT_INTERVAL_MS = 10 * SECOND;
const SLOW_TAINT_INTERVAL_MS = 100 * SECOND;
const UNHEALTHY_ZONE_SHARE = 0.55;
const LARGE_ZONE_NODES = 50;

const LEASE_NAMESPACE = 'kube-node-lease';
const TAINT_KEYS: Partial<Record<Condition['status'], string>> = { False: NOT_READY, Unknown: UNREACHABLE };

/**
 * Marks a Node unreachable when its Lease is no longer renewed, taints each Node by its Ready condition, and marks the
 * pods of a failed Node not Ready. A Node that has never had a Lease counts as alive.
 */
export function nodeLifecycle(context: ControllerContext): Controller {
  const { cluster, clock } = context;
  const { store } = cluster;
  /** By node name, for the nodes that have renewed a Lease since they last reported their conditions. */
  const lastHeartbeats = new Map<string, number>();
  /** By zone: when a node there last got a NoExecute taint. */
  const lastTainted = new Map<string | undefined, number>();
  const withReady = (conditions: readonly Condition[] = [], ready: Omit<Condition, 'type'>): Condition[] =>
    conditions.map((each) =>
      each.type === 'Ready' ? { type: 'Ready', ...ready, lastTransitionTime: timestampOf(clock.now()) } : each,
    );

  const checkHeartbeat = workQueue<string>(context, (names) => {
    for (const name of names) {
      const [node, heartbeat] = [store.find('Node', { name }), lastHeartbeats.get(name)];
      if (!node || heartbeat === undefined) continue;
      if (clock.now() < heartbeat + MONITOR_GRACE_MS) checkHeartbeat(name, heartbeat + MONITOR_GRACE_MS);
      else {
        const unknown = {
          status: 'Unknown',
          reason: 'NodeStatusUnknown',
          message: 'Kubelet stopped posting node status.',
        } as const;
        store.put('Node', {
          ...node,
          status: { ...node.status, conditions: withReady(node.status?.conditions, unknown) },
        });
      }
    }
  });

  const markPodsUnready = workQueue<string>(context, (names) => {
    const failed = [...names]
      .flatMap((name) => store.find('Node', { name }) ?? [])
      .filter((node) => !isNodeReady(node));
    const pods = failed.flatMap(({ metadata }) => store.where('Pod', byNodeName, metadata.name)).filter(isPodReady);
    return awaitWrites(
      pods.map(({ metadata, status }) =>
        cluster.patchStatus('Pod', metadata, {
          status: { conditions: withReady(status?.conditions, { status: 'False' }) },
        }),
      ),
    );
  });

  /** Evictions are paced by zone, which makes it harder for a network fault to empty a cluster. */
  const takeTurn = (zone: string | undefined, peers: readonly Node[]): boolean => {
    const intervalMs = taintIntervalOf(peers);
    const turnAt = (lastTainted.get(zone) ?? 0) + intervalMs;
    if (clock.now() < turnAt) syncTaints(undefined, turnAt);
    else lastTainted.set(zone, clock.now());
    return clock.now() >= turnAt;
  };

  const syncTaints = workQueue<undefined>(context, () => {
    const nodes = store.all('Node');
    // With no Ready node at all, the control plane takes the fault for its own and evicts nothing.
    const evicts = nodes.some(isNodeReady);
    const zones = groupBy(nodes, ({ metadata }) => metadata.labels?.[LABEL.zone]);
    const writes = [...zones].flatMap(([zone, peers]) =>
      peers.flatMap((node) => {
        const taints = nextTaintsOf(node, clock.now(), (isEvicting) => evicts && (isEvicting || takeTurn(zone, peers)));
        const patch = { metadata: { resourceVersion: node.metadata.resourceVersion }, spec: { taints } };
        return taints ? cluster.patch('Node', node.metadata, patch).finally(() => syncTaints(undefined)) : [];
      }),
    );
    return awaitWrites(writes);
  });

  return ({ kind, before, after }) => {
    if (kind === 'Lease' && after?.metadata.namespace === LEASE_NAMESPACE) {
      lastHeartbeats.set(after.metadata.name, clock.now());
      checkHeartbeat(after.metadata.name);
    }
    const name = (after ?? before)?.metadata.name;
    if (kind !== 'Node' || !name) return;
    const hasReported = before?.status?.conditions !== after?.status?.conditions;
    if (hasReported) lastHeartbeats.delete(name);
    if (hasReported || before?.spec.taints !== after?.spec.taints) syncTaints(undefined);
    if (before && after && isNodeReady(before) && !isNodeReady(after)) markPodsUnready(name);
    if (!after) store.remove('Lease', { name, namespace: LEASE_NAMESPACE });
  };
}

/** The taints that a Node's Ready condition calls for, with its others. Undefined if it has just those already. */
function nextTaintsOf(node: Node, now: number, mayEvict: (isEvicting: boolean) => boolean): Taint[] | undefined {
  const ready = conditionOf(node, 'Ready');
  if (!ready) return undefined;
  const { taints = [] } = node.spec;
  const key = TAINT_KEYS[ready.status];
  const wanted: Taint[] = key ? [{ key, effect: 'NoSchedule' }] : [];
  if (key && mayEvict(taints.some((taint) => isLifecycleTaint(taint) && taint.effect === 'NoExecute'))) {
    wanted.push({ key, effect: 'NoExecute', timeAdded: timestampOf(now) });
  }
  const kept = taints.filter((taint) => !isLifecycleTaint(taint) || hasTaint(wanted, taint));
  const added = wanted.filter((taint) => !hasTaint(taints, taint));
  return kept.length === taints.length && added.length === 0 ? undefined : [...kept, ...added];
}

function isLifecycleTaint({ key }: Taint): boolean {
  return key === NOT_READY || key === UNREACHABLE;
}

/** In a zone where most nodes have failed, but not all, evictions slow down. If the zone is small, they stop. */
function taintIntervalOf(zoneNodes: readonly Node[]): number {
  const failed = zoneNodes.filter((node) => !isNodeReady(node)).length;
  const isPartlyDown = failed > 2 && failed < zoneNodes.length && failed / zoneNodes.length >= UNHEALTHY_ZONE_SHARE;
  if (!isPartlyDown) return TAINT_INTERVAL_MS;
  return zoneNodes.length > LARGE_ZONE_NODES ? SLOW_TAINT_INTERVAL_MS : Number.POSITIVE_INFINITY;
}
