import { keyOf } from '../../model/objects/meta.ts';
import { clashingPort, formatHostPort } from '../host-ports.ts';
import type { Predicate } from './predicate.ts';

export const hostPorts: Predicate = {
  name: 'NodePorts',
  concerns: (shape) => shape.hostPorts.length > 0,
  objection(shape, { pods: residents }) {
    for (const resident of residents) {
      const port = clashingPort(shape.hostPorts, resident.shape.hostPorts);
      if (port) return () => `host port ${formatHostPort(port)} is taken by ${keyOf(resident.pod)}`;
    }
    return undefined;
  },
};
