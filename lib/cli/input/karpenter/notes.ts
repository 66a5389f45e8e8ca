import { UNSUPPORTED_FIELDS } from '../../../model/api/node-template.ts';
import type { SourceManifest } from '../manifests/manifests.ts';
import { isAllowedPlaceholder } from '../manifests/placeholders.ts';
import { lostFields, type Path, valueAt } from '../manifests/values.ts';

const UNSUPPORTED = new Map(Object.entries(UNSUPPORTED_FIELDS));

/** Something to tell the user about one field of a Karpenter resource. */
export interface ConversionNote {
  manifest: SourceManifest;
  path: Path;
  message: string;
}

/** What a conversion leaves behind: single fields, and whole objects. */
export class ConversionNotes {
  readonly omissions: ConversionNote[] = [];
  readonly refusals: ConversionNote[] = [];

  omit(manifest: SourceManifest, path: Path, why: string): void {
    this.omissions.push({ manifest, path, message: `not carried over: ${why}` });
  }

  /** Names every field of the manifest's spec that parsing dropped. */
  omitLost(manifest: SourceManifest, parsed: { spec: unknown }): void {
    for (const path of lostFields(manifest.value.spec, parsed.spec, ['spec'])) {
      const unknown = UNSUPPORTED.get(String(path[1]))?.message ?? 'Dovetail has no such setting';
      const isUnfilled = isAllowedPlaceholder(path, valueAt(manifest.value, path));
      this.omit(manifest, path, isUnfilled ? 'it holds a placeholder where text cannot stand' : unknown);
    }
  }

  refuse(manifest: SourceManifest, path: Path, why: string): void {
    this.refusals.push({ manifest, path, message: `refused: ${why}` });
  }
}
