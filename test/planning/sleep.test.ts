import { describe, expect, it } from 'vitest';
import { withoutSleepingPods } from '../../lib/planning/provisioning/sleeping-pods.ts';
import { nodeTemplate, pod, provisioner } from '../support/builders.ts';
import { CATALOG, codesOf, messageOf, planFor } from './support/world.ts';

const NIGHTS = { schedule: '0 20 * * *', duration: '11h', timeZone: 'Europe/Berlin' };
const at = (time: string, sleep = [NIGHTS]) =>
  planFor({ now: Date.parse(time), provisioners: [provisioner({ sleep })], pods: [pod()] });

describe('a provisioner that sleeps', () => {
  it.each([
    ['just before its hours', '2026-01-05T18:59:59Z', 1],
    ['at their first instant', '2026-01-05T19:00:00Z', 0],
    ['after midnight', '2026-01-06T05:59:59Z', 0],
    ['at their end', '2026-01-06T06:00:00Z', 1],
    ['an hour earlier in summer', '2026-07-06T18:00:00Z', 0],
  ])('%s', (_, time, nodes) => {
    expect(at(time).nodes).toHaveLength(nodes);
  });

  it('tells pods until when, on its own clocks', () => {
    const result = at('2026-01-05T23:00:00Z');
    expect(codesOf(result)).toEqual(['Asleep']);
    expect(messageOf(result)).toBe(
      'it sleeps until 2026-01-06 07:00 Europe/Berlin, and launches nothing before then. Change spec.sleep to wake it sooner.',
    );
  });

  it('names the end of the last window, where one runs into another', () => {
    const weekend = { schedule: '0 0 * * 6', duration: '48h', timeZone: 'Europe/Berlin' };
    expect(messageOf(at('2026-01-09T20:00:00Z', [NIGHTS, weekend]))).toContain('until 2026-01-12 07:00 Europe/Berlin');
  });

  it('says so if it never wakes', () => {
    expect(messageOf(at('2026-01-05T23:00:00Z', [{ ...NIGHTS, duration: '24h' }]))).toContain('no hour free');
  });

  it('stays awake through a bad window, and warns of it', () => {
    const result = at('2026-01-05T23:00:00Z', [{ ...NIGHTS, timeZone: 'Europe/Atlantis' }]);
    expect(result.nodes).toHaveLength(1);
    expect(result.warnings).toEqual([expect.stringMatching(/^default: spec.sleep\[0\] is ignored.*Atlantis/)]);
  });

  const night = { now: Date.parse('2026-01-05T23:00:00Z') };

  it('leaves its pods to a lighter provisioner that is awake', () => {
    const provisioners = [provisioner({ sleep: [NIGHTS], weight: 50 }), provisioner({ name: 'nights' })];
    expect(planFor({ ...night, provisioners, pods: [pod()] }).nodes).toMatchObject([{ provisioner: 'nights' }]);
  });

  it('does not blame its sleep for a pod that it could never hold', () => {
    const pods = [pod({ requests: { cpu: '100' } })];
    expect(codesOf(planFor({ ...night, provisioners: [provisioner({ sleep: [NIGHTS] })], pods }))).toEqual([
      'TooLarge',
    ]);
  });

  it.each([
    ['by night', '2026-01-05T23:00:00Z', ['huge']],
    ['while its nodes start', '2026-01-06T06:05:00Z', ['huge']],
    ['by day', '2026-01-06T06:15:00Z', ['huge', 'web']],
  ])('excuses the wait of its own pods only: %s', (_, time, overdue) => {
    const known = {
      now: Date.parse(time),
      provisioners: [provisioner({ sleep: [NIGHTS] })],
      nodeTemplates: [nodeTemplate()],
    };
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
    const waiting = [pod({ name: 'huge', requests: { cpu: '100' } }), pod({ name: 'web', volumes })];
    expect(withoutSleepingPods(waiting, known, CATALOG).map(({ metadata }) => metadata.name)).toEqual(overdue);
  });

  it('keeps no headroom', () => {
    const provisioners = [provisioner({ sleep: [NIGHTS], headroom: [{ count: 1, requests: { cpu: '1' } }] })];
    expect(planFor({ ...night, provisioners })).toMatchObject({ nodes: [], missingHeadroom: [] });
  });
});
