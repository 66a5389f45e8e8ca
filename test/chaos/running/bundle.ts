import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { build, type Plugin } from 'esbuild';
import type { Sabotage } from './sabotage.ts';

const ROOT = new URL('../../../', import.meta.url);

/** Writes the worker, with the product and the sandbox in it, as one script. */
export async function bundleWorker(outfile: string, sabotage?: Sabotage): Promise<void> {
  await build({
    entryPoints: [fileURLToPath(new URL('worker.ts', import.meta.url))],
    outfile,
    bundle: true,
    platform: 'node',
    format: 'cjs',
    mainFields: ['module', 'main'],
    logLevel: 'silent',
    // The sandbox finds serverless.yml from where its own code is.
    define: { 'import.meta.url': JSON.stringify(import.meta.url) },
    plugins: sabotage ? [mutationPlugin(sabotage)] : [],
  });
}

function mutationPlugin({ file, find, replacement }: Sabotage): Plugin {
  const target = fileURLToPath(new URL(file, ROOT));
  return {
    name: 'sabotage',
    async setup(bundler) {
      const source = await readFile(target, 'utf8');
      if (!source.includes(find)) throw new Error(`${file} no longer holds "${find}". Aim the sabotage anew.`);
      const contents = source.replace(find, () => replacement);
      bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => (path === target ? { contents, loader: 'ts' } : undefined));
    },
  };
}
