/** Checks the rules about the source tree that docs/architecture.md states, and exits with 1 if any is broken. */

import { readdirSync, readFileSync } from 'node:fs';
import { structureProblems } from './structure.ts';

const paths = ['functions', 'infra', 'lib', 'sandbox'].flatMap((root) =>
  readdirSync(root, { recursive: true, encoding: 'utf8' }).map((path) => `${root}/${path}`),
);
const sources = new Map(paths.filter((path) => path.endsWith('.ts')).map((path) => [path, readFileSync(path, 'utf8')]));
const problems = structureProblems(sources);
for (const problem of problems) console.error(problem);
if (problems.length > 0) process.exitCode = 1;
else console.log(`The structure of ${sources.size} source files is in order.`);
