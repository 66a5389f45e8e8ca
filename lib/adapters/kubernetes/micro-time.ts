import type { Patch } from '../../controllers/ports/cluster.ts';
import type { Kind } from '../../model/kinds.ts';
import type { Lease } from '../../model/objects/core.ts';

/** An object or a patch as the API server wants it: it refuses a Lease's time without exactly six fractional digits. */
export function withMicroTime<T extends object>(kind: Kind, body: T): T {
  const { spec }: Patch<Lease> = body;
  if (kind !== 'Lease' || !spec?.renewTime) return body;
  const renewTime = spec.renewTime.replace(
    /(?:\.(\d+))?(?=Z$|[+-]\d\d:\d\d$)/,
    (_, fraction = '') => `.${fraction.padEnd(6, '0').slice(0, 6)}`,
  );
  return { ...body, spec: { ...spec, renewTime } };
}
