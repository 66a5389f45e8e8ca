import { formatAmount } from '../../model/values/resources.ts';
import type { Predicate } from './predicate.ts';

export const resourcesFit: Predicate = {
  name: 'NodeResourcesFit',
  concerns: () => true,
  objection({ requests }, { free }) {
    for (const name in requests) {
      const wanted = requests[name] ?? 0;
      const left = free[name] ?? 0;
      if (wanted <= left) continue;
      return () =>
        `insufficient ${name}: the pod requests ${formatAmount(name, wanted)}, and ${formatAmount(name, Math.max(0, left))} is free`;
    }
    return undefined;
  },
};
