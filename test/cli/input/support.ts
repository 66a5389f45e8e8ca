import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { dump } from 'js-yaml';
import { onTestFinished } from 'vitest';
import { InputError } from '../../../lib/cli/input/manifests/diagnostics.ts';
import { parseInput } from '../../../lib/cli/input/read.ts';

/* Manifests as users write them, unlike the parsed objects of test/support/builders.ts. */

export const yamlOf = (...objects: object[]) => objects.map((object) => dump(object)).join('---\n');
export const read = (...objects: object[]) => parseInput(yamlOf(...objects), { now: 0 });

export const manifest = (apiVersion: string, kind: string, name: string, { metadata, ...rest }: JsonObject = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...(metadata as object) },
  ...rest,
});
type JsonObject = Record<string, unknown>;

export const podSpec = (spec: JsonObject = {}) => ({ containers: [{ name: 'main' }], ...spec });

export const podManifest = (name: string, spec: JsonObject = {}, rest: JsonObject = {}) =>
  manifest('v1', 'Pod', name, { spec: podSpec(spec), ...rest });

export function workload(kind: string, name: string, { pod, ...spec }: JsonObject = {}, rest: JsonObject = {}) {
  const template = { metadata: { labels: { app: name } }, spec: podSpec(pod as JsonObject) };
  return manifest(kind === 'Job' ? 'batch/v1' : 'apps/v1', kind, name, {
    spec: { selector: { matchLabels: { app: name } }, template, ...spec },
    ...rest,
  });
}

export const ownedBy = (kind: string, name: string) => ({ ownerReferences: [{ kind, name, controller: true }] });

/** The lines of the error that `text` is refused with. */
export function problemsOf(text: string) {
  try {
    parseInput(text);
  } catch (error) {
    if (error instanceof InputError) return error.problems;
    throw error;
  }
  return [];
}

/** A folder with these files in it, for as long as the test runs. */
export function folderOf(files: Record<string, string | Buffer>) {
  const folder = mkdtempSync(join(tmpdir(), 'dovetail-input-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}
