import { dirname, join } from 'node:path/posix';
import { groupBy } from '../lib/model/values/collections.ts';

/** The text of each source file, by its path from the root of the repository. */
type Sources = ReadonlyMap<string, string>;

interface Import {
  from: string;
  to: string;
}

/** A file may import from its own layer and from those before it. So no Lambda bundle holds the sandbox or the CLI. */
const LAYERS = [
  'lib/model/',
  'lib/scheduling/',
  'lib/planning/',
  'lib/controllers/',
  'lib/adapters/',
  'functions/',
  'infra/',
  'sandbox/',
  'lib/cli/',
  'lib/index.ts',
];

const RECONCILER = 'lib/controllers/nodeclaim/reconciler.ts';
/** A call of `patchStatus` whose kind is NodeClaim, or is not written out and so might be. */
const CLAIM_STATUS_WRITE = /\bpatchStatus\b(?!\(\s*'(?!NodeClaim')\w+')/;
/** These declare or implement the Kubernetes API for every kind. */
const API_CLIENTS = ['lib/controllers/ports/', 'lib/adapters/kubernetes/', 'sandbox/'];

/** A sentence for each import against the layers, each import cycle between folders and each stray status write. */
export function structureProblems(sources: Sources): string[] {
  const imports = importsOf(sources);
  return [...layerViolations(imports), ...folderCycles(imports), ...strayStatusWrites(sources)];
}

function importsOf(sources: Sources): Import[] {
  return [...sources].flatMap(([from, text]) =>
    (text.match(/(?<=(?:from |import |import\()')\.[^']+(?=')/g) ?? []).map((path) => ({
      from,
      to: join(dirname(from), path),
    })),
  );
}

function layerViolations(imports: readonly Import[]): string[] {
  const layerOf = (path: string): number => LAYERS.findIndex((layer) => path.startsWith(layer));
  return imports
    .filter(({ from, to }) => layerOf(to) > layerOf(from))
    .map(({ from, to }) => `${from} imports ${to}, which is in a higher layer.`);
}

/** Every folder counts on its own, apart from its subfolders. Imports of types count too. */
function folderCycles(imports: readonly Import[]): string[] {
  const crossing = imports.filter(({ from, to }) => dirname(from) !== dirname(to));
  const byFolder = groupBy(crossing, ({ from }) => dirname(from));
  const visited = new Set<string>();
  const cycles = new Map<string, string>();
  const visit = (folder: string, path: readonly Import[]): void => {
    const start = path.findIndex(({ from }) => dirname(from) === folder);
    if (start >= 0) {
      const cycle = path.slice(start);
      const steps = cycle.map(({ from, to }) => `${from} imports ${to}`).join(', and ');
      cycles.set(cycle.map(({ from }) => dirname(from)).join(), `Folders import each other: ${steps}.`);
    }
    if (visited.has(folder)) return;
    visited.add(folder);
    for (const next of byFolder.get(folder) ?? []) visit(dirname(next.to), [...path, next]);
  };
  for (const folder of byFolder.keys()) visit(folder, []);
  return [...cycles.values()];
}

function strayStatusWrites(sources: Sources): string[] {
  return [...sources]
    .filter(([path]) => path !== RECONCILER && !API_CLIENTS.some((folder) => path.startsWith(folder)))
    .filter(([, text]) => CLAIM_STATUS_WRITE.test(text))
    .map(([path]) => `${path} may write a NodeClaim's status. Only ${RECONCILER} does.`);
}
