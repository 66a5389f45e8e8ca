import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { convertKarpenter } from '../../../../lib/cli/input/karpenter/convert.ts';
import { yamlOf } from '../../../../lib/cli/input/karpenter/export.ts';
import { Diagnostics } from '../../../../lib/cli/input/manifests/diagnostics.ts';
import { manifestsOf } from '../../../../lib/cli/input/manifests/manifests.ts';
import { builtinCatalog, parseInput, plan } from '../../../../lib/index.ts';
import { hasSharedData, sharedPath } from '../../../support/shared-data.ts';

const folder = sharedPath('data/karpenter-examples');
const textOf = (name: string) => readFileSync(`${folder}/${name}`, 'utf8');
const names = hasSharedData ? readdirSync(`${folder}/v1`) : [];

function planWithInflate(text: string) {
  const { snapshot, settings } = parseInput(`${text}\n---\n${textOf('workloads/inflate.yaml')}`, { now: 0 });
  return plan(snapshot, builtinCatalog(), settings);
}

describe.skipIf(!hasSharedData)("Karpenter's own examples (need the benchmark data)", () => {
  it('plan as they stand, and alike after import, if they are for Linux', () => {
    const linux = names.filter((name) => !name.startsWith('windows'));
    expect(linux).not.toEqual([]);
    for (const name of linux) {
      const text = textOf(`v1/${name}`);
      const diagnostics = new Diagnostics();
      const imported = yamlOf(convertKarpenter(manifestsOf([{ name, text }], diagnostics), diagnostics));
      const planned = planWithInflate(text);
      expect([planned.nodes.length, planned.unschedulable], name).toEqual([1, []]);
      expect(planWithInflate(imported), name).toEqual(planned);
    }
  });

  it('are refused by name if they are for Windows', () => {
    const windows = names.filter((name) => name.startsWith('windows'));
    expect(windows).not.toEqual([]);
    for (const name of windows)
      expect(() => parseInput(textOf(`v1/${name}`))).toThrow(/NodePool windows\d+: .*Windows/);
  });
});
