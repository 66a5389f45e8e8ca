import type { PodSpec } from '../../model/objects/pod.ts';
import type { PersistentVolumeClaim, StorageClass } from '../../model/objects/storage.ts';
import { defaultClassOf } from '../../scheduling/volumes.ts';

type VolumeClaimSpec = PersistentVolumeClaim['spec'];

/** Gives each claim its StorageClass, and keeps the stand-ins that manifests without their cluster's classes need. */
export class StorageDefaults {
  readonly #given: readonly StorageClass[];
  readonly #assumed = new Map<string, StorageClass>();
  readonly #defaultName: string | undefined;

  constructor(given: readonly StorageClass[]) {
    this.#given = given;
    this.#defaultName = given.length > 0 ? defaultClassOf(given) : 'default';
  }

  get assumed(): StorageClass[] {
    return [...this.#assumed.values()];
  }

  /** Input that lists any class is taken to list them all, so a claim on another one stays unserved. */
  #withClass(spec: VolumeClaimSpec): VolumeClaimSpec {
    const name = spec.storageClassName ?? this.#defaultName;
    if (spec.volumeName || !name) return spec;
    if (this.#given.length === 0) {
      this.#assumed.set(name, {
        metadata: { name },
        provisioner: 'ebs.csi.aws.com',
        volumeBindingMode: 'WaitForFirstConsumer',
      });
    }
    return { ...spec, storageClassName: name };
  }

  forClaim(claim: PersistentVolumeClaim): PersistentVolumeClaim {
    return { ...claim, spec: this.#withClass(claim.spec) };
  }

  forPod(spec: PodSpec): PodSpec {
    if (!spec.volumes?.some(({ ephemeral }) => ephemeral)) return spec;
    const volumes = spec.volumes.map(({ ephemeral, ...volume }) =>
      ephemeral
        ? {
            ...volume,
            ephemeral: { volumeClaimTemplate: { spec: this.#withClass(ephemeral.volumeClaimTemplate.spec) } },
          }
        : volume,
    );
    return { ...spec, volumes };
  }
}
