import { builtinCatalog } from '../../model/catalog/builtin/index.ts';
import { type Catalog, catalogSchema } from '../../model/catalog/catalog.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { LABEL } from '../../model/values/names.ts';
import { Diagnostics, InputError } from './manifests/diagnostics.ts';
import { readDocuments } from './manifests/documents.ts';
import { formatLocation } from './manifests/manifests.ts';
import { parseManifest } from './manifests/parse.ts';
import { readSources } from './manifests/sources.ts';
import { isJsonObject, type Path } from './manifests/values.ts';

/** The catalog in a file, or the built-in one if no file is named. Throws an `InputError` on bad input. */
export async function readCatalog(path: string | undefined): Promise<Catalog> {
  if (path === undefined) return builtinCatalog();
  const diagnostics = new Diagnostics();
  const [source] = await readSources([path], diagnostics);
  diagnostics.throwIfProblems();
  if (!source || source.discovered) throw new InputError([`${path}: is a folder, and a catalog is one file`]);

  const result = readDocuments(source.text);
  if (result.kind === 'unreadable')
    throw new InputError([`${formatLocation(source.name, result.line)}: ${result.cause}`]);
  const [document] = result.kind === 'read' ? result.documents : [];
  if (!isJsonObject(document?.value) || !('instanceTypes' in document.value)) {
    throw new InputError([`${source.name}: is not a catalog: it has no instanceTypes. dovetail catalog writes one`]);
  }
  const locate = (at: Path): string => formatLocation(source.name, document.lineOf(at));
  const catalog = parseManifest({ value: document.value, locate }, catalogSchema, diagnostics);
  if (!catalog) throw diagnostics.error();
  return catalog;
}

/** Says so if the nodes are in another region than the catalog. */
export function regionWarnings({ nodes }: Snapshot, catalog: Catalog): string[] {
  const regions = new Set(nodes.flatMap(({ metadata }) => metadata.labels?.[LABEL.region] ?? []));
  const [region] = regions;
  if (region === undefined || regions.has(catalog.region)) return [];
  return [
    `The cluster is in ${region}, but prices and zones are those of ${catalog.region}. ` +
      `Run dovetail catalog --region ${region} > catalog.json, and add --catalog catalog.json`,
  ];
}
