import { expect, it } from 'vitest';
import { renderYaml } from '../../../lib/cli/render/yaml.ts';

it.each(['no', 'Off', 'y', '010', '1e3', '1.10', '2024_01', '1_0.5', '0x_1F', '1:30'])(
  'quotes %s, which kubectl would not read as text',
  (word) => {
    expect(renderYaml([{ tag: word }])).toBe(`tag: "${word}"\n`);
  },
);

it('leaves other words bare, and separates documents', () => {
  expect(renderYaml([{ tag: 'team_a' }, { size: '20Gi' }])).toBe('tag: team_a\n---\nsize: 20Gi\n');
});
