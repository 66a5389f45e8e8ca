import { expect, test } from 'vitest';
import { structureProblems } from '../../scripts/structure.ts';

const importOf = (path) => `import { it } from '${path}';`;

test.each([
  ['an import from a lower layer', { 'lib/planning/a.ts': importOf('../model/b.ts') }, []],
  ['an import from a higher layer', { 'lib/model/a.ts': importOf('../planning/b.ts') }, [/higher layer/]],
  ['the sandbox in a function', { 'functions/a.ts': importOf('../sandbox/b.ts') }, [/higher layer/]],
  [
    'files of one folder that import each other',
    { 'lib/model/a.ts': importOf('./b.ts'), 'lib/model/b.ts': importOf('./a.ts') },
    [],
  ],
  [
    'three folders in a circle',
    {
      'lib/planning/a/x.ts': importOf('../b/x.ts'),
      'lib/planning/b/y.ts': importOf('../c/y.ts'),
      'lib/planning/c/z.ts': "import type { It } from '../a/z.ts';",
    },
    [/Folders import each other: .*a\/x\.ts.*b\/y\.ts.*c\/z\.ts/],
  ],
  [
    'a status write by the reconciler',
    { 'lib/controllers/nodeclaim/reconciler.ts': "patchStatus('NodeClaim', name)" },
    [],
  ],
  [
    'a status write elsewhere',
    { 'lib/controllers/sweep/a.ts': "patchStatus(\n'NodeClaim', name)" },
    [/NodeClaim's status/],
  ],
  [
    'a status write of an unnamed kind',
    { 'lib/controllers/sweep/a.ts': 'patchStatus(kind, name)' },
    [/NodeClaim's status/],
  ],
  ['a status write of another kind', { 'lib/controllers/sweep/a.ts': "patchStatus('Provisioner', name)" }, []],
])('%s', (_, sources, problems) => {
  expect(structureProblems(new Map(Object.entries(sources)))).toEqual(problems.map((it) => expect.stringMatching(it)));
});
