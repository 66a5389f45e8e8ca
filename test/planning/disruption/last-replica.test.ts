import { describe, expect, it } from 'vitest';
import type { Pod } from '../../../lib/model/objects/pod.ts';
import type { Deployment } from '../../../lib/model/objects/workloads.ts';
import { HOUR, MINUTE } from '../../../lib/model/values/duration.ts';
import { ANNOTATION, LABEL } from '../../../lib/model/values/names.ts';
import { planDisruption } from '../../../lib/planning/disruption/plan-disruption.ts';
import { planningInput } from '../../../lib/planning/input.ts';
import { withImpliedObjects } from '../../../lib/planning/preview/implied-objects.ts';
import { type PodOptions, pod } from '../../support/builders.ts';
import { ownedBy, required, term, type World } from '../support/world.ts';
import { ago, clusterOf, disrupt, movesOf, pdb, pool, type RunningOptions, running } from './support.ts';

const ready = (status: 'True' | 'False') => ({ status: { conditions: [{ type: 'Ready', status }] } });
const template = { spec: pod({ requests: { cpu: '100m' } }).spec };
const noSurge = { provisioners: [pool({ disruption: { surge: false } })] };
const tolerant = { tolerations: [{ operator: 'Exists' }] };
const selector = { matchLabels: { app: 'web' } };

/** A Ready replica of the Deployment `web`. */
function web({ hash = 'h', metadata, ...options }: PodOptions & { hash?: string } = {}): Pod {
  const labels = { app: 'web', 'pod-template-hash': hash };
  const owned = { ...ownedBy('ReplicaSet', `web-${hash}`), ...metadata };
  return pod({ requests: { cpu: '100m' }, labels, ...ready('True'), metadata: owned, ...options });
}
const of = (kind: string) => web({ labels: { app: 'web' }, metadata: ownedBy(kind, 'web') });
const unready = (ageMs: number) => web({ ...ready('False'), metadata: { creationTimestamp: ago(ageMs) } });

const deployment = (strategy: Deployment['spec']['strategy']): World => ({
  deployments: [{ metadata: { name: 'web' }, spec: { replicas: 1, template, strategy } }],
});
const bareReplicaSet = { replicaSets: [{ metadata: { name: 'web' }, spec: { replicas: 1, template } }] };
const mounting = { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] };
const volume = (mode: string): World => ({
  persistentVolumeClaims: [{ metadata: { name: 'data' }, spec: { accessModes: [mode], volumeName: 'data' } }],
  persistentVolumes: [{ metadata: { name: 'data' }, spec: {} }],
});
const quota = (name: string, used: string, hard: string, spec = {}): World => ({
  resourceQuotas: [{ metadata: { name: 'team' }, spec, status: { used: { [name]: used }, hard: { [name]: hard } } }],
});
const apart = (key: string) => ({ affinity: { podAntiAffinity: required([term('web', key)]) } });
const spread = (more = {}): PodOptions => ({
  topologySpreadConstraints: [
    { topologyKey: LABEL.zone, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', labelSelector: selector, ...more },
  ],
});
const limited = { containers: [{ resources: { requests: { cpu: '100m' }, limits: { cpu: '1' } } }] };
const hostPort = { containers: [{ ports: [{ hostPort: 80 }] }] };

function blockerOf(pods: Pod[], world?: World, options?: RunningOptions) {
  const { blocked } = disrupt([running('a', 'm.16', pods, options)], world);
  return blocked.map(({ code, message }) => `${code}: ${message}`).at(0);
}

describe('a node that would leave for a saving', () => {
  it.each<[string, Pod[], World?]>([
    ['a lone replica of a Deployment', [web()], deployment({ type: 'RollingUpdate' })],
    ['one with maxSurge 1%', [web()], deployment({ rollingUpdate: { maxSurge: '1%' } })],
    ['one with a shared volume', [web(mounting)], volume('ReadWriteMany')],
    ['one with a host port', [web(hostPort)]],
    ['one that repels its like from its node', [web(apart(LABEL.hostname))]],
    ['one with a soft spread over zones', [web(spread({ whenUnsatisfiable: 'ScheduleAnyway' }))]],
    ['one with a hard spread of its own revision', [web(spread({ matchLabelKeys: ['pod-template-hash'] }))]],
    ['one whose quota has just enough left', [web()], quota('requests.cpu', '900m', '1')],
    ['one under a quota with scopes', [web()], quota('pods', '1', '1', { scopes: ['BestEffort'] })],
    ['one that is safe to evict', [web({ metadata: { annotations: { [ANNOTATION.safeToEvict]: 'true' } } })], noSurge],
    ['one that is not Ready', [unready(HOUR)], noSurge],
    ['two replicas, which leave in turn', [web(), web()], noSurge],
    ['two of different ReplicaSets', [web(), web({ hash: 'next' })], noSurge],
    ['two of a StatefulSet', [of('StatefulSet'), of('StatefulSet')]],
    ['two beside one that is starting', [web(), web(), unready(MINUTE)]],
  ])('goes with %s', (_, pods, world) => {
    expect(blockerOf(pods, world)).toBeUndefined();
  });

  it.each<[string, Pod[], World?]>([
    ['has surge: false', [web()], noSurge],
    ['last Ready replica of Deployment default/web', [web(), unready(MINUTE)], noSurge],
    ['strategy is Recreate', [web()], deployment({ type: 'Recreate' })],
    ['maxSurge is 0', [web()], deployment({ rollingUpdate: { maxSurge: 0 } })],
    ['maxSurge is 0', [web()], deployment({ rollingUpdate: { maxSurge: '0%' } })],
    ['only one node can mount its volume claim data', [web(mounting)], volume('ReadWriteOnce')],
    ['default/team has too little pods', [web()], quota('pods', '1', '1')],
    ['too little cpu', [web()], quota('cpu', '950m', '1')],
    ['too little limits.cpu', [web(limited)], quota('limits.cpu', '1', '1500m')],
    ['of StatefulSet default/web, and no successor can start first: only a Deployment', [of('StatefulSet')]],
    ['of ReplicaSet default/web', [of('ReplicaSet')], bareReplicaSet],
    ['of CloneSet default/web', [of('CloneSet')]],
    ['replicas that run and are not Ready', [web(), web(), unready(HOUR)]],
    ['They tolerate the cordon', [web(tolerant), web(tolerant)]],
  ])('stays and says "%s"', (cause, pods, world) => {
    expect(blockerOf(pods, world)).toMatch(new RegExp(`^LastReplica: .*${cause}`));
  });

  it('goes in a preview with a pod that is known only by the name of its ReplicaSet', () => {
    const known = pod({ requests: { cpu: '1' }, metadata: ownedBy('ReplicaSet', 'app') });
    const movesWith = (world?: World) => {
      const [snapshot, ...rest] = clusterOf([running('a', 'm.16', [known])], world);
      return movesOf(planDisruption(planningInput(withImpliedObjects(snapshot), ...rest)));
    };
    expect([movesWith(), movesWith(noSurge)]).toEqual([['Underutilized a -> c.2'], []]);
  });
});

it('lets a node expire with a last replica that cannot surge', () => {
  expect(blockerOf([of('StatefulSet')], {}, { ageMs: 800 * HOUR })).toBeUndefined();
});

describe('three replicas that tolerate the cordon', () => {
  const expired = { ageMs: 800 * HOUR };
  it.each<[string, number, World, RunningOptions, boolean]>([
    ['keep a wasteful node if their PDB spares one', 1, {}, {}, true],
    ['keep an expired node if they cannot surge', 1, noSurge, expired, true],
    ['let it go if they can', 1, {}, expired, false],
    ['or if their PDB spares all', 3, noSurge, expired, false],
    ['or if its drain has a deadline', 1, noSurge, { ...expired, spec: { terminationGracePeriod: '1h' } }, false],
  ])('%s', (_, maxUnavailable, world, options, isKept) => {
    const pods = [web(tolerant), web(tolerant), web(tolerant)];
    const blocker = blockerOf(pods, { ...world, podDisruptionBudgets: [pdb('web', { maxUnavailable })] }, options);
    expect(blocker).toEqual(isKept ? expect.stringMatching(/^PodDisruptionBudget: .*may come back/) : undefined);
  });
});

describe.each([
  ['a hard spread over zones', spread()],
  ['a required anti-affinity over zones', apart(LABEL.zone)],
])('a lone replica with %s', (name, rule) => {
  const planOf = (world?: World) => {
    const member = running('a', 'm.16', [web(rule)]);
    return { zone: member.node.metadata.labels![LABEL.zone], ...disrupt([member], world) };
  };

  it('moves to another zone, where its successor may run beside it', () => {
    const { zone, moves } = planOf();
    const zones = moves[0]!.replacements.flatMap(({ options }) =>
      options.flatMap((it) => Object.keys(it.pricePerHourByZone)),
    );
    expect(zones).not.toEqual([]);
    expect(zones).not.toContain(zone);
  });

  it('moves within its only zone just if the rule allows two there', () => {
    const requirements = [{ key: LABEL.zone, operator: 'In' as const, values: [planOf().zone] }];
    const { moves } = planOf({ provisioners: [pool({ requirements })] });
    expect(moves).toHaveLength(name.includes('spread') ? 1 : 0);
  });
});
