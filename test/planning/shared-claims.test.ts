import { describe, expect, it } from 'vitest';
import { LABEL } from '../../lib/model/values/names.ts';
import { barePod, deployment, object, outcomeOf, planManifests, pool } from './support/manifests.ts';
import { messageOf, podsBy, spread } from './support/world.ts';

const mounting = { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] };
const sharing = (manifests: object[], { driver = 'ebs.csi.aws.com', mode = 'ReadWriteOnce' } = {}) =>
  planManifests([
    pool(['m5.large']),
    object('storage.k8s.io/v1', 'StorageClass', 'disk', {
      provisioner: driver,
      volumeBindingMode: 'WaitForFirstConsumer',
    }),
    object('v1', 'PersistentVolumeClaim', 'data', { spec: { storageClassName: 'disk', accessModes: [mode] } }),
    ...manifests,
  ]);
const spreadOut = deployment('web', 3, { ...mounting, topologySpreadConstraints: [spread('web', LABEL.zone)] });

describe('pods that share an unbound claim', () => {
  it('go to one zone, which is that of the one that has no choice', () => {
    const plan = sharing([
      barePod({ ...mounting, requests: { cpu: '1800m' } }),
      barePod({ ...mounting, requests: { cpu: '1' }, nodeSelector: { [LABEL.zone]: 'us-east-1c' } }),
    ]);
    expect(plan.nodes.map(({ zone }) => zone)).toEqual(['us-east-1c', 'us-east-1c']);
  });

  it('get no nodes in zones that the volume will not reach', () => {
    const plan = sharing([spreadOut]);
    expect(outcomeOf(plan)).toBe('m5.large TopologyUnsatisfiable TopologyUnsatisfiable');
    expect(messageOf(plan)).toContain('PersistentVolumeClaim default/data');
  });

  it('may spread if the volume has no zone', () => {
    expect(Object.values(podsBy(sharing([spreadOut], { driver: 'efs.csi.aws.com' }), LABEL.zone))).toEqual([1, 1, 1]);
  });

  it('get one node between them if it is ReadWriteOncePod', () => {
    const replicas = deployment('web', 3, { ...mounting, requests: { cpu: '1' } });
    expect(outcomeOf(sharing([replicas], { mode: 'ReadWriteOncePod' }))).toBe(
      'm5.large VolumeUnavailable VolumeUnavailable',
    );
  });
});
