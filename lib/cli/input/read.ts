import { type ExpandOptions, expand, type Input } from './expand.ts';
import { type Inventory, inventoryOf } from './inventory.ts';
import { Findings } from './manifests/diagnostics.ts';
import { type Manifest, manifestsOf } from './manifests/manifests.ts';
import { readSources } from './manifests/sources.ts';

/** The objects in files, folders and `-`, as they were written. */
export async function readManifests(paths: readonly string[], findings: Findings): Promise<Manifest[]> {
  const sources = await readSources(paths, findings);
  const manifests = manifestsOf(sources, findings);
  // An empty List is an answer from a cluster. Nothing at all is a mistake, such as a failed command before a pipe.
  if (manifests.length === 0 && !sources.some(({ text }) => /\bkind"?:\s*"?\w*List\b/.test(text))) {
    findings.throwIfProblems();
    const names = paths.map((path) => (path === '-' ? 'standard input' : path)).join(', ');
    for (const line of [`${names}: no Kubernetes objects found`, ...findings.warnings]) findings.problem(() => line);
  }
  return manifests;
}

/** The objects in files, folders and `-`, parsed and with their defaults. Throws an `InputError` on bad input. */
export async function readObjects(paths: readonly string[]): Promise<Inventory> {
  const findings = new Findings();
  return inventoryOf(await readManifests(paths, findings), findings);
}

/** Reads files, folders and `-` as `dovetail plan` does. Throws an `InputError` on bad input. */
export async function readInput(paths: readonly string[], options?: ExpandOptions): Promise<Input> {
  return expand(await readObjects(paths), options);
}

/** As `readInput`, from YAML or JSON text. Errors call it `input`. */
export function parseInput(text: string, options?: ExpandOptions): Input {
  const findings = new Findings();
  return expand(inventoryOf(manifestsOf([{ name: 'input', text }], findings), findings), options);
}
