import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { keyOf } from '../../../lib/model/objects/meta.ts';
import { isBound, isDaemonPod } from '../../../lib/model/pods.ts';
import type { Snapshot } from '../../../lib/model/snapshot.ts';
import { sumBy } from '../../../lib/model/values/collections.ts';
import { HOUR } from '../../../lib/model/values/duration.ts';
import { clusterNodesOf } from '../../../lib/planning/cluster/nodes.ts';
import { planDisruption } from '../../../lib/planning/disruption/plan-disruption.ts';
import type { Move } from '../../../lib/planning/disruption/rules/move.ts';
import { ClusterSimulation } from '../../../lib/planning/disruption/simulation/cluster-simulation.ts';
import { planningInput } from '../../../lib/planning/input.ts';
import { limitsOf } from '../../../lib/planning/offerings/limits.ts';
import { plan } from '../../../lib/planning/provisioning/plan.ts';
import { faultsOf } from '../support/faults.ts';
import { CATALOG, inputOf, ownedBy } from '../support/world.ts';
import { worlds } from '../support/worlds.ts';
import { afterMoves, afterPlan, dearest, withoutNodes } from './play.ts';

/** What is left of a world once EC2 has launched the dearest option of each node, and some of the pods have gone. */
const clusters = fc
  .record({ world: worlds, oneIn: fc.constantFrom(2, 3, 5), nodes: fc.constantFrom('1', '50%', '100%') })
  .map(({ world, oneIn, nodes }) => {
    const pods = world.pods?.filter((pod) => !isBound(pod));
    const [empty, catalog, settings] = inputOf({ ...world, nodes: [], pods });
    const full = afterPlan(empty, catalog, plan(empty, catalog, settings), dearest);
    const snapshot: Snapshot = {
      ...full,
      now: full.now + HOUR,
      shortages: full.shortages.map((shortage) => ({ ...shortage, until: '2099-01-01T00:00:00Z' })),
      provisioners: full.provisioners.map(({ metadata, spec }) => ({
        metadata,
        spec: { ...spec, disruption: { ...spec.disruption, budgets: [{ nodes }] } },
      })),
      pods: full.pods
        .filter((pod, i) => isBound(pod) && (isDaemonPod(pod) || i % oneIn > 0))
        .map((pod) => ({ ...pod, metadata: { ...ownedBy('ReplicaSet'), ...pod.metadata } })),
    };
    return { snapshot, settings, budget: nodes };
  });

/** A move is a plan for its pods on a cluster without its nodes. */
function asPlan({ replacements, destinations }: Move) {
  const hosts = new Set(destinations.map(({ to }) => to));
  for (const { name } of replacements) hosts.delete(name);
  const podsOn = (name: string) => destinations.filter(({ to }) => to === name).map(({ pod }) => pod);
  return {
    ...plan(...inputOf({})),
    nodes: replacements,
    existing: [...hosts].map((name) => ({ name, pods: podsOn(name) })),
    costPerHour: sumBy(replacements, ({ pricePerHour }) => pricePerHour),
  };
}

const billOf = ({ claims }: Snapshot) => sumBy(claims, ({ status }) => status.instance!.pricePerHour);

describe('any disruption plan', { timeout: 120_000 }, () => {
  it('never finds new nodes that cost less than the bound by which it skips trials', () => {
    let bounded = 0;
    fc.assert(
      fc.property(clusters, ({ snapshot, settings }) => {
        const simulation = new ClusterSimulation(planningInput(snapshot, CATALOG, settings));
        const names = snapshot.nodes.map(({ metadata }) => metadata.name);
        const leaving = names.slice(0, 3);
        const { newNodes, unschedulable } = simulation.simulateRemoval(leaving, names);
        const bound = simulation.leastCostOfRemoval(leaving, names);
        if (unschedulable.length > 0 || bound === 0) return;
        bounded++;
        expect(sumBy(newNodes, ({ pricePerHour }) => pricePerHour) + 1e-9).toBeGreaterThanOrEqual(bound);
      }),
      { seed: 1, numRuns: 40 },
    );
    expect(bounded).toBeGreaterThan(5);
  });

  it('accounts for every node once, and keeps to budgets, limits and every hard rule of the moved pods', () => {
    let moved = 0;
    fc.assert(
      fc.property(clusters, ({ snapshot, settings, budget }) => {
        const { moves, blocked } = planDisruption(planningInput(snapshot, CATALOG, settings));
        const named = [...moves.flatMap(({ nodes }) => nodes), ...blocked.map(({ node }) => node)];
        expect(named.sort()).toEqual(snapshot.nodes.map(({ metadata }) => metadata.name).sort());
        expect(JSON.stringify(blocked)).not.toMatch(/undefined|NaN/);

        for (const { metadata } of snapshot.provisioners) {
          const own = snapshot.claims.filter(({ spec }) => spec.provisioner === metadata.name).length;
          // The nodes of the last move may exceed the budget, and then drain in turn.
          const earlier = moves.filter((move) => move.provisioner === metadata.name).slice(0, -1);
          if (earlier.length === 0) continue;
          expect(earlier.flatMap(({ nodes }) => nodes).length).toBeLessThan(
            { '1': 1, '50%': Math.ceil(own / 2), '100%': own }[budget],
          );
        }
        const nodes = moves.flatMap(({ replacements }) => replacements);
        const overlap = afterPlan(snapshot, CATALOG, { nodes, existing: [] }, dearest);
        for (const { used, ceiling } of limitsOf(
          overlap.provisioners,
          settings.limits,
          clusterNodesOf(overlap, CATALOG, settings),
        )) {
          expect(used).toBeLessThanOrEqual(ceiling);
        }

        let state = snapshot;
        for (const move of moves) {
          const without = withoutNodes(state, new Set(move.nodes));
          const pods = without.pods.filter((pod) => !isDaemonPod(pod) || isBound(pod));
          expect(faultsOf([{ ...without, pods }, CATALOG, settings], asPlan(move))).toEqual([]);
          state = afterMoves(state, CATALOG, [move]);
          moved += move.evictions;
        }
      }),
      { seed: 7, numRuns: 120, endOnFailure: true },
    );
    expect(moved).toBeGreaterThan(100);
  });

  it('lowers the bill whatever EC2 launches, loses no pod, and comes to rest', () => {
    fc.assert(
      fc.property(clusters, ({ snapshot, settings }) => {
        const workload = ({ pods }: Snapshot) => pods.filter((pod) => isBound(pod) && !isDaemonPod(pod)).map(keyOf);
        let state = snapshot;
        for (let passes = 0; ; passes++) {
          const { moves } = planDisruption(planningInput(state, CATALOG, settings));
          if (moves.length === 0) break;
          const next = afterMoves(state, CATALOG, moves, dearest);
          expect(moves.filter(({ reason }) => reason === 'Drifted')).toEqual([]);
          expect(billOf(next)).toBeLessThan(billOf(state));
          expect(passes).toBeLessThan(50);
          state = { ...next, now: next.now + HOUR };
        }
        expect(workload(state)).toEqual(workload(snapshot));
      }),
      { seed: 8, numRuns: 30, endOnFailure: true },
    );
  });
});
