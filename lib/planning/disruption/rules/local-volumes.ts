import { controllerOf, isDeleting, keyOf } from '../../../model/objects/meta.ts';
import type { PersistentVolume, PersistentVolumeClaim } from '../../../model/objects/storage.ts';
import type { Snapshot } from '../../../model/snapshot.ts';
import { indexBy } from '../../../model/values/collections.ts';
import { LABEL } from '../../../model/values/names.ts';
import { meetsSelection, type NodeSelection, selectionOf } from '../../../scheduling/node-rules.ts';
import type { ClusterNode } from '../../cluster/nodes.ts';

interface BoundVolume {
  /** Its PersistentVolumeClaim, as `NAMESPACE/NAME`. */
  claim: string;
  isLocal: boolean;
  selection: NodeSelection;
}

/** The bound volumes whose data is on a node's own disks, and is lost with it. */
export class LocalVolumes {
  /** Those of type `local`, and those whose affinity names a node, as with local-path, TopoLVM and OpenEBS. */
  readonly #volumes: BoundVolume[];

  constructor({ persistentVolumes, persistentVolumeClaims, nodes }: Snapshot) {
    const claims = indexBy(persistentVolumeClaims, ({ spec }) => spec.volumeName);
    const nodeNames = new Set(nodes.flatMap(({ metadata }) => [metadata.name, metadata.labels?.[LABEL.hostname]]));
    this.#volumes = persistentVolumes.flatMap((volume) => {
      const { local, nodeAffinity } = volume.spec;
      const claim = lastingClaimOf(volume, claims.get(volume.metadata.name));
      if (!claim || !nodeAffinity?.required) return [];
      const selection = selectionOf('volume', nodeAffinity.required.nodeSelectorTerms);
      const isLocal = local !== undefined;
      return isLocal || valuesOf(selection).some((name) => nodeNames.has(name)) ? { claim, isLocal, selection } : [];
    });
  }

  /** The claim of one such volume on this node, as `NAMESPACE/NAME`. */
  claimOn(node: ClusterNode): string | undefined {
    const namesNode = (value: string): boolean => value === node.name || value === node.labels[LABEL.hostname];
    return this.#volumes.find(
      ({ isLocal, selection }) => (isLocal || valuesOf(selection).some(namesNode)) && meetsSelection(selection, node),
    )?.claim;
  }
}

/** The claim of a generic ephemeral volume belongs to its pod, and goes with it. */
function lastingClaimOf(
  { spec, status }: PersistentVolume,
  claim: PersistentVolumeClaim | undefined,
): string | undefined {
  if (claim) return isDeleting(claim) || controllerOf(claim)?.kind === 'Pod' ? undefined : keyOf(claim);
  const { namespace = 'default', name } = spec.claimRef ?? {};
  return name && status?.phase === 'Bound' ? `${namespace}/${name}` : undefined;
}

function valuesOf({ terms }: NodeSelection): string[] {
  return terms.flat().flatMap(({ operator, values = [] }) => (operator === 'In' ? values : []));
}
