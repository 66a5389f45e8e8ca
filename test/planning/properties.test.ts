import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { keyOf } from '../../lib/model/objects/meta.ts';
import type { Pod, PodAffinityTerm } from '../../lib/model/objects/pod.ts';
import type { Plan } from '../../lib/model/plan.ts';
import { LABEL } from '../../lib/model/values/names.ts';
import { seededRandom } from '../../lib/model/values/random.ts';
import { plan } from '../../lib/planning/provisioning/plan.ts';
import { pods, provisioner } from '../support/builders.ts';
import { faultsOf, hasOffering } from './support/faults.ts';
import { CATALOG, inputOf, planFor, spread } from './support/world.ts';
import { worlds } from './support/worlds.ts';

const runs = (numRuns: number) => ({ seed: 7, numRuns });

describe('any plan', { timeout: 60_000 }, () => {
  it('keeps every hard rule and limit with each of its options, and lists every pod once', () => {
    fc.assert(
      fc.property(worlds, (world) => {
        const input = inputOf(world);
        expect(faultsOf(input, plan(...input))).toEqual([]);
      }),
      runs(200),
    );
  });

  it('blames size, labels or taints only when no offering suits the pod', () => {
    fc.assert(
      fc.property(worlds, (world) => {
        const input = inputOf(world);
        for (const { pod: key, reasons } of plan(...input).unschedulable) {
          const isLasting = reasons.every(
            ({ code, message }) =>
              /TooLarge|Incompatible|Taint|HostPort/.test(code) && !/minValues|accelerators/.test(message),
          );
          if (isLasting) expect(hasOffering(input, input[0].pods.find((pod) => keyOf(pod) === key)!)).toBe(false);
          expect(reasons.map(({ message }) => message).join()).not.toMatch(/undefined|NaN|DaemonSets of a new node/);
        }
      }),
      runs(60),
    );
  });

  it('leaves no pod waiting for a preference', () => {
    const plain = ({ spec, ...rest }: Pod): Pod => {
      const hard = (it?: { requiredDuringSchedulingIgnoredDuringExecution?: PodAffinityTerm[] }) =>
        it?.requiredDuringSchedulingIgnoredDuringExecution && it;
      const affinity = {
        podAffinity: hard(spec.affinity?.podAffinity),
        podAntiAffinity: hard(spec.affinity?.podAntiAffinity),
      };
      const spreads = spec.topologySpreadConstraints?.filter((it) => it.whenUnsatisfiable === 'DoNotSchedule');
      return { ...rest, spec: { ...spec, affinity, topologySpreadConstraints: spreads } };
    };
    fc.assert(
      fc.property(worlds, (world) => {
        const without = planFor({ ...world, pods: world.pods?.map(plain) });
        if (without.unschedulable.length === 0) expect(planFor(world).unschedulable).toEqual([]);
      }),
      runs(60),
    );
  });

  it('costs the same in whatever order its input comes', () => {
    fc.assert(
      fc.property(worlds, fc.integer(), (world, seed) => {
        const random = seededRandom(seed);
        const shuffled = <T>(items: readonly T[] = []) =>
          items
            .map((item) => ({ item, rank: random() }))
            .sort((a, b) => a.rank - b.rank)
            .map(({ item }) => item);
        const reordered = planFor({
          ...world,
          pods: shuffled(world.pods),
          nodes: shuffled(world.nodes),
          provisioners: shuffled(world.provisioners),
          daemonSets: shuffled(world.daemonSets),
          catalog: { ...CATALOG, instanceTypes: shuffled(CATALOG.instanceTypes) },
        });
        expect(reordered.costPerHour).toBe(planFor(world).costPerHour);
      }),
      runs(60),
    );
  });
});

describe('the checker', () => {
  const input = inputOf({
    provisioners: [provisioner({ limits: { cpu: '12' } })],
    pods: pods(3, {
      labels: { app: 'web' },
      requests: { cpu: '3' },
      topologySpreadConstraints: [spread('web', LABEL.zone)],
    }),
  });
  const good = plan(...input);
  const launchedAs = (instanceType: string, zone?: string): Plan => ({
    ...good,
    nodes: good.nodes.map((node) => ({
      ...node,
      options: [...node.options, { ...node.options[0]!, instanceType, pricePerHourByZone: { [zone ?? node.zone]: 1 } }],
    })),
  });

  it.each([
    ['too little cpu', launchedAs('c.2')],
    ['exceeds cpu', launchedAs('c.8')],
    ['no fixed topology.kubernetes.io/zone', launchedAs('m.4', 'zone-a')],
    ['not on sale', launchedAs('arm.4')],
    ['not each listed once', { ...good, nodes: good.nodes.slice(1) }],
  ])('finds "%s"', (fault, bad) => {
    expect(faultsOf(input, bad).join()).toContain(fault);
  });
});
