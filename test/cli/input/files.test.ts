import { symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { readCatalog } from '../../../lib/cli/input/catalog.ts';
import { LIMITS } from '../../../lib/cli/input/manifests/limits.ts';
import { readInput } from '../../../lib/cli/input/read.ts';
import { builtinCatalog } from '../../../lib/model/catalog/builtin/index.ts';
import { folderOf, manifest, podManifest, workload, yamlOf } from './support.ts';

const objects = [workload('Deployment', 'web', { replicas: 2 }), podManifest('solo', { nodeSelector: { tier: 'a' } })];
const text = yamlOf(...objects);
const json = (value: unknown) => JSON.stringify(value, null, '\t');
const readFolder = (files: Record<string, string | Buffer>) => readInput([folderOf(files)], { now: 0 });
const podNames = async (files: Record<string, string>) =>
  (await readFolder(files)).snapshot.pods.map(({ metadata }) => metadata.name);

describe('the same objects, saved in another way', () => {
  it.each<[string, string | Buffer]>([
    ['with a byte order mark', `\uFEFF${text}`],
    ['with a mark before each document', text.replaceAll('apiVersion', '\uFEFFapiVersion')],
    ['with CRLF', text.replaceAll('\n', '\r\n')],
    ['as UTF-16LE', Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le')],
    ['as UTF-16BE', Buffer.from(`\uFEFF${text}`, 'utf16le').swap16()],
    ['with a comment in Latin-1', Buffer.from(`# Zoë\n${text}`, 'latin1')],
    ['with empty documents', `---\n# nothing\n---\n${text}---\n...\n---\n`],
    ['as a List', yamlOf({ apiVersion: 'v1', kind: 'List', items: objects })],
    ['as a JSON List', json({ apiVersion: 'v1', kind: 'List', items: objects })],
    ['as a JSON array', json(objects)],
    ['as JSON objects in a row', objects.map(json).join('\n')],
    ['as JSON documents', objects.map(json).join('\n---\n')],
    [
      'with a closing bracket under its key',
      text.replace('containers:\n    - name: main', 'containers: [\n    {name: main}\n  ]'),
    ],
  ])('%s', async (_, content) => {
    expect(content).not.toEqual(text);
    expect(await readFolder({ 'a.yaml': content })).toEqual(await readFolder({ 'a.yaml': text }));
  });
});

describe('a folder', () => {
  it('is read with its subfolders, but not hidden ones or other files', async () => {
    const pod = (name: string) => yamlOf(podManifest(name));
    const files = { 'a.yml': pod('a'), 'sub/b.YAML': pod('b'), '.git/c.yaml': pod('c'), 'd.md': pod('d') };
    expect(await podNames(files)).toEqual(['a', 'b']);
  });

  it('may hold Helm values, charts, templates and files of other tools', async () => {
    const { snapshot, warnings } = await readFolder({
      'app.yaml': yamlOf(podManifest('a')),
      'values.yaml': 'kind: Deployment\nimage: { tag: 1.10 }\n',
      'stack.yaml': 'Resources:\n  Bucket: !Ref Name\n',
      'tsconfig.json': '{ // comment\n "a": 1, }',
      'loose.yaml': 'apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ .Values.name }}\n',
      'chart/Chart.yaml': 'apiVersion: v2\nname: shop\n',
      'chart/templates/pod.yaml': '{{- if .Values.on }}\napiVersion: v1\n{{- end }}\n',
    });
    expect(snapshot.pods).toHaveLength(1);
    expect(warnings.join('\n')).toMatch(/templates: skipped.*\n.*loose\.yaml: skipped, since it is a template/);
  });

  it('does not take the patches of a Kustomization for whole objects', async () => {
    const files = {
      'base/web.yaml': yamlOf(workload('Deployment', 'web')),
      'prod/kustomization.yaml': 'resources: [../base]\npatches: [{ path: more.yaml }]\n',
      'prod/more.yaml': yamlOf(manifest('apps/v1', 'Deployment', 'web', { spec: { replicas: 9 } })),
    };
    expect(await podNames(files)).toEqual(['web-0']);
    expect((await readFolder(files)).warnings[0]).toMatch(/kustomization\.yaml: not applied/);
  });

  it('ends, though a link leads back into it', async () => {
    const folder = folderOf({ 'a.yaml': yamlOf(podManifest('a')) });
    symlinkSync(folder, join(folder, 'again'));
    expect((await readInput([folder, join(folder, 'a.yaml')])).snapshot.pods).toHaveLength(1);
  });

  it('is refused if a manifest in it is broken, or if it has none', async () => {
    await expect(readFolder({ 'a.yaml': 'apiVersion: v1\nkind: [Pod\n' })).rejects.toThrow(/a\.yaml:3: is not valid/);
    await expect(readFolder({ 'values.yaml': 'a: 1' })).rejects.toThrow(/no Kubernetes objects found/);
  });
});

describe('a named file', () => {
  it('is reported together with the faults of other files', async () => {
    const folder = folderOf({
      'a.yaml': yamlOf(workload('Deployment', 'web', { replicas: -1 })),
      't.yaml': 'a: {{ .b }}',
    });
    await expect(readInput(['a.yaml', 'absent.yaml', 't.yaml'].map((name) => join(folder, name)))).rejects.toThrow(
      /absent\.yaml: cannot be read: no such file.*\n.*t\.yaml: is a template.*\n.*a\.yaml:\d+: Deployment web/,
    );
  });

  it('may be the empty List of an idle cluster', async () => {
    expect(await podNames({ 'a.yaml': 'apiVersion: v1\nitems: []\nkind: List\n' })).toEqual([]);
  });

  it('is refused unread if it is over the limit', async () => {
    const path = join(folderOf({ 'a.yaml': '' }), 'a.yaml');
    truncateSync(path, LIMITS.bytes + 1);
    await expect(readInput([path])).rejects.toThrow(/larger than 500Mi/);
  });
});

describe('a catalog file', () => {
  const catalog = { ...builtinCatalog(), instanceTypes: builtinCatalog().instanceTypes.slice(0, 2) };
  const readFile = (value: unknown) => readCatalog(join(folderOf({ 'c.json': json(value) }), 'c.json'));

  it('is read as it was written', async () => {
    expect(await readFile(catalog)).toEqual(catalog);
  });

  it('is refused with the place of its fault', async () => {
    const instanceTypes = [{ ...catalog.instanceTypes[0], onDemandPrice: -1 }];
    await expect(readFile({ ...catalog, instanceTypes })).rejects.toThrow(
      /c\.json:\d+: instanceTypes\[0\]\.onDemandPrice: must be more than 0; found -1/,
    );
    await expect(readFile(podManifest('a'))).rejects.toThrow(/is not a catalog/);
  });
});
