import { namespaceOf } from '../../model/objects/meta.ts';
import type { Node } from '../../model/objects/node.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { isFinished } from '../../model/pods.ts';
import type { Ports } from '../ports/index.ts';
import { listAll } from '../shared/listing.ts';

/**
 * Whether a drained pod's volume is still attached. Terminating now would leave its next pod waiting six minutes for a
 * forced detach. The volumes of pods that stay on the node never detach, so they are not waited for.
 */
export async function hasVolumesToDetach(ports: Ports, node: Node): Promise<boolean> {
  const { name } = node.metadata;
  const attachments = (await listAll(ports, 'VolumeAttachment')).filter(({ spec }) => spec.nodeName === name);
  if (attachments.length === 0) return false;
  const pods = await listAll(ports, 'Pod', { fieldSelector: `spec.nodeName=${name}` });
  const staying = await Promise.all(pods.filter((pod) => !isFinished(pod)).map((pod) => volumesOf(ports, pod)));
  const inUse = new Set(staying.flat());
  return attachments.some(
    ({ spec: { source } }) => source.persistentVolumeName && !inUse.has(source.persistentVolumeName),
  );
}

/** The names of the PersistentVolumes that a pod mounts. */
async function volumesOf({ cluster }: Ports, pod: Pod): Promise<string[]> {
  const names = (pod.spec.volumes ?? []).flatMap(
    (volume) =>
      volume.persistentVolumeClaim?.claimName ?? (volume.ephemeral ? `${pod.metadata.name}-${volume.name}` : []),
  );
  const namespace = namespaceOf(pod);
  const claims = await Promise.all(names.map((name) => cluster.get('PersistentVolumeClaim', { namespace, name })));
  return claims.flatMap((claim) => claim?.spec.volumeName ?? []);
}
