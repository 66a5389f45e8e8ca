import { keyOf } from '../../../model/objects/meta.ts';
import type { Pod } from '../../../model/objects/pod.ts';
import { required } from '../../../model/values/assert.ts';
import { getOrCreate } from '../../../model/values/collections.ts';
import { labelOf } from '../../../scheduling/node-facts.ts';
import { admits } from '../../../scheduling/node-rules.ts';
import type { NodeState } from '../../../scheduling/node-state.ts';
import type { PodInfo, PodShape, ShapeVariant } from '../../../scheduling/shapes.ts';
import type { SolverState } from '../../solver-state.ts';
import type { Blocker } from '../rules/move.ts';

/*
 * A launch pays whatever a preference costs. So a move never gives up one that is met: it would undo what was paid for.
 */

/** For pods that have preferences: the variant with the most of them that holds where the pod is. */
export type MetVariants = ReadonlyMap<Pod, ShapeVariant>;

/** Of the pods on these nodes that pass a test. */
export function metVariantsOn(
  state: SolverState,
  nodes: Iterable<NodeState>,
  isWanted: (info: PodInfo) => boolean = () => true,
): MetVariants {
  const met = new Map<Pod, ShapeVariant>();
  for (const node of nodes) {
    for (const info of node.pods) {
      if (!isWanted(info)) continue;
      const variants = state.shapes.variantsOf(state.shapes.ofSuccessor(info.pod), state.softTaintsExist);
      if (variants.length > 1) met.set(info.pod, metVariant(state, info.shape, variants, node));
    }
  }
  return met;
}

/** Of the pods that are moved, and of all others whose preferences count them. */
export function metVariantsAround(state: SolverState, moved: readonly Pod[]): MetVariants {
  const { shapes, cluster, softTaintsExist } = state;
  const isMoved = new Set(moved);
  const counters = new Set(moved.flatMap((pod) => shapes.ofSuccessor(pod).countedBy));
  const known = new Map<PodShape, boolean>();
  const countsMovedPods = (shape: PodShape): boolean =>
    getOrCreate(known, shape, () =>
      shapes
        .variantsOf(shape, softTaintsExist)
        .some(
          (variant) => variant.shape !== shape && variant.shape.topologyRules.some((it) => counters.has(it.counter)),
        ),
    );
  return metVariantsOn(state, cluster.nodes.values(), ({ pod, shape }) => isMoved.has(pod) || countsMovedPods(shape));
}

export function lostPreference(before: MetVariants, after: MetVariants): Blocker | undefined {
  for (const [pod, { givenUp }] of before) {
    const lost = after.get(pod)?.givenUp.find((preference) => !givenUp.includes(preference));
    if (lost) return { code: 'Preference', message: `Pod ${keyOf(pod)} would have to do without ${lost}.` };
  }
  return undefined;
}

function metVariant(
  { cluster: { topology } }: SolverState,
  placed: PodShape,
  variants: readonly ShapeVariant[],
  { facts }: NodeState,
): ShapeVariant {
  const plain = required(variants.at(-1), 'the variant without preferences');
  const holds = ({ shape: { nodeRules, topologyRules } }: ShapeVariant): boolean =>
    admits(nodeRules, facts) &&
    topologyRules.every(
      (rule) => plain.shape.topologyRules.includes(rule) || topology.room(rule, labelOf(facts, rule.counter.key)) > 0,
    );
  // A rule says whether one more pod may come, so the pod itself is left out of the counts.
  topology.add(placed, facts, -1);
  const met = variants.find(holds) ?? plain;
  topology.add(placed, facts, 1);
  return met;
}
