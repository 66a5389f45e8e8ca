import { describe, expect, it } from 'vitest';
import { podRequests, scoringRequests } from '../../lib/model/requests.ts';
import { GIB, MIB } from '../../lib/model/values/quantity.ts';
import { type PodOptions, pod } from '../support/builders.ts';

const cpu = (amount: string) => ({ name: 'main', resources: { requests: { cpu: amount } } });
const sidecar = (amount: string) => ({ ...cpu(amount), name: 'sidecar', restartPolicy: 'Always' });
const resizing = (reason: string, held: string): PodOptions['status'] => ({
  conditions: [{ type: 'PodResizePending', status: 'True', reason }],
  containerStatuses: [{ ...cpu(held), allocatedResources: { cpu: held } }],
});

describe('podRequests', () => {
  it.each<[string, PodOptions, object]>([
    ['nothing but a slot', {}, {}],
    ['the sum of the containers', { containers: [cpu('1'), cpu('500m')] }, { cpu: 1500 }],
    ['the largest init container', { containers: [cpu('1')], initContainers: [cpu('2'), cpu('3')] }, { cpu: 3000 }],
    ['sidecars beside the containers', { containers: [cpu('1')], initContainers: [sidecar('2')] }, { cpu: 3000 }],
    [
      'an init container beside earlier sidecars only',
      { containers: [cpu('1')], initContainers: [sidecar('1'), cpu('4'), sidecar('2')] },
      { cpu: 5000 },
    ],
    ['overhead on top', { containers: [cpu('1')], overhead: { cpu: '250m' } }, { cpu: 1250 }],
    [
      'a limit where there is no request',
      { containers: [{ resources: { requests: { cpu: 0 }, limits: { cpu: 2, 'nvidia.com/gpu': 1 } } }] },
      { cpu: 0, 'nvidia.com/gpu': 1 },
    ],
    [
      'pod-level requests in place of the containers’',
      { requests: { cpu: 1, memory: '1Gi' }, resources: { requests: { cpu: 4 } }, overhead: { cpu: 1 } },
      { cpu: 5000, memory: GIB },
    ],
    [
      'a pod-level limit only where no container asks',
      { requests: { cpu: 1 }, resources: { limits: { cpu: 4, memory: '2Gi' } } },
      { cpu: 1000, memory: 2 * GIB },
    ],
    [
      'fractions of bytes rounded once',
      { containers: [1, 2].map(() => ({ resources: { requests: { memory: '0.1Gi' } } })) },
      { memory: 214748365 },
    ],
    ['the old size while shrinking', { containers: [cpu('1')], status: resizing('Deferred', '2') }, { cpu: 2000 }],
    ['the new size while growing', { containers: [cpu('3')], status: resizing('Deferred', '2') }, { cpu: 3000 }],
    ['the old size if it cannot grow', { containers: [cpu('3')], status: resizing('Infeasible', '2') }, { cpu: 2000 }],
  ])('counts %s', (_, options, expected) => {
    expect(podRequests(pod(options))).toEqual({ ...expected, pods: 1 });
  });
});

describe('scoringRequests', () => {
  it('assumes 100m and 200Mi for each container that names none, but keeps an explicit zero', () => {
    expect(scoringRequests(pod({ containers: [{}, cpu('0')] }))).toEqual({ cpu: 100, memory: 400 * MIB, pods: 1 });
  });
});
