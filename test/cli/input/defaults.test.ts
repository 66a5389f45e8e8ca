import { describe, expect, it } from 'vitest';
import { manifest, podManifest, read, workload } from './support.ts';

const specOf = (pod: object, ...others: object[]) =>
  read(workload('Deployment', 'web', { pod }), ...others).snapshot.pods[0]!.spec;

describe("the API server's defaults", () => {
  it('fill each missing request from its limit', () => {
    const containers = [{ resources: { limits: { cpu: 2, memory: '4Gi' }, requests: { memory: '1Gi' } } }];
    const spec = specOf({ containers, initContainers: containers });
    expect(spec.containers[0]?.resources?.requests).toEqual({ cpu: 2, memory: '1Gi' });
    expect(spec.initContainers).toEqual(spec.containers);
  });

  it("make a port on the host's network a host port", () => {
    const containers = [{ ports: [{ containerPort: 80 }] }];
    expect(specOf({ containers, hostNetwork: true }).containers[0]?.ports?.[0]?.hostPort).toBe(80);
    expect(specOf({ containers }).containers[0]?.ports?.[0]?.hostPort).toBeUndefined();
  });

  it('apply a RuntimeClass once', () => {
    const scheduling = { nodeSelector: { vm: 'yes' }, tolerations: [{ key: 'vm', operator: 'Exists' }] };
    const runtime = manifest('node.k8s.io/v1', 'RuntimeClass', 'vm', {
      overhead: { podFixed: { cpu: '250m' } },
      scheduling,
    });
    const admitted = specOf({ runtimeClassName: 'vm' }, runtime);
    expect(admitted).toMatchObject({ overhead: { cpu: '250m' }, ...scheduling });
    expect(specOf(admitted, runtime)).toEqual(admitted);
  });

  it.each([
    [{ priorityClassName: 'high' }, 900],
    [{ priorityClassName: 'system-node-critical' }, 2_000_001_000],
    [{ priorityClassName: 'high', priority: 3 }, 3],
    [{}, 5],
  ])('give %j priority %i', (pod, priority) => {
    const classes = [
      manifest('scheduling.k8s.io/v1', 'PriorityClass', 'high', { value: 900 }),
      manifest('scheduling.k8s.io/v1', 'PriorityClass', 'usual', { value: 5, globalDefault: true }),
    ];
    expect(specOf(pod, ...classes).priority).toBe(priority);
  });

  it('say which classes the input lacks', () => {
    const { warnings } = read(podManifest('a', { priorityClassName: 'high', runtimeClassName: 'vm' }));
    expect(warnings.join()).toMatch(/PriorityClass high is not in the input.*RuntimeClass vm is not in the input/);
  });

  it('label each namespace with its name', () => {
    const { namespaces } = read(
      podManifest('a'),
      manifest('v1', 'Namespace', 'shop', { metadata: { labels: { a: 'b' } } }),
    ).snapshot;
    expect(namespaces.map(({ metadata }) => metadata.labels)).toEqual([
      { a: 'b', 'kubernetes.io/metadata.name': 'shop' },
      { 'kubernetes.io/metadata.name': 'default' },
    ]);
  });
});

describe('a claim', () => {
  const claim = (spec: object) => manifest('v1', 'PersistentVolumeClaim', 'data', { spec });
  const storageClass = (name: string, creationTimestamp: string) =>
    manifest('storage.k8s.io/v1', 'StorageClass', name, {
      metadata: { creationTimestamp, annotations: { 'storageclass.kubernetes.io/is-default-class': true } },
      provisioner: 'ebs.csi.aws.com',
    });
  const classes = [storageClass('new', '2026-01-01T00:00:00Z'), storageClass('old', '2020-01-01T00:00:00Z')];

  it.each([
    [{}, 'new'],
    [{ storageClassName: '' }, ''],
    [{ storageClassName: 'absent' }, 'absent'],
  ])('with %j has the class "%s"', (spec, name) => {
    const { snapshot } = read(claim(spec), ...classes);
    expect(snapshot.persistentVolumeClaims[0]?.spec.storageClassName).toBe(name);
    expect(snapshot.storageClasses).toHaveLength(2);
  });

  it('is served by EBS if the input has no class at all', () => {
    const { snapshot, warnings } = read(claim({ storageClassName: 'gp3' }));
    expect(snapshot.storageClasses).toMatchObject([
      { metadata: { name: 'gp3' }, volumeBindingMode: 'WaitForFirstConsumer' },
    ]);
    expect(warnings.join()).toContain('no StorageClass');
  });
});

describe("Dovetail's own defaults", () => {
  it('supply a provisioner, and say so', () => {
    const { snapshot, warnings } = read(podManifest('a'));
    expect(snapshot.provisioners).toMatchObject([{ metadata: { name: 'default' } }]);
    expect(warnings).toEqual([expect.stringContaining('a general-purpose default is used')]);
  });

  it('supply a missing template', () => {
    const { snapshot, warnings } = read(
      manifest('dovetail.sh/v1', 'Provisioner', 'a', { spec: { nodeTemplate: 'big' } }),
    );
    expect(snapshot.nodeTemplates).toMatchObject([
      { metadata: { name: 'big' }, spec: { amiSelectorTerms: [{ alias: 'al2023@latest' }] } },
    ]);
    expect(warnings).toEqual([]);
  });

  it('give way to Settings and the priority ConfigMap', () => {
    const priorities = (namespace: string) =>
      manifest('v1', 'ConfigMap', 'cluster-autoscaler-priority-expander', {
        metadata: { namespace },
        data: { priorities: namespace },
      });
    const settings = manifest('dovetail.sh/v1', 'Settings', 'default', { spec: { expanders: ['random'] } });
    const input = read(settings, priorities('kube-system'), priorities('elsewhere'));
    expect([input.settings.expanders, input.snapshot.priorities]).toEqual([['random'], 'kube-system']);
    expect(input.warnings[0]).toContain('priorities are read from kube-system');
  });
});
