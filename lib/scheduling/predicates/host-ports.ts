import { keyOf } from '../../model/objects/meta.ts';
import { clashingPort, formatHostPort } from '../host-ports.ts';
import type { Predicate } from './predicate.ts';

export const hostPorts: Predicate = {
  name: 'NodePorts',
  concerns: (shape) => shape.hostPorts.length > 0,
  objection(shape, { pods }) {
    for (const podInfo of pods) {
      const port = clashingPort(shape.hostPorts, podInfo.shape.hostPorts);
      if (port) return () => `host port ${formatHostPort(port)} is taken by ${keyOf(podInfo.pod)}`;
    }
    return undefined;
  },
};
