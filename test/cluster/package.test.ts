import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { loadStack } from '../../sandbox/lambda/stack.ts';
import { lacks, programPath } from './support/programs.ts';

const readJson = (path: string) => JSON.parse(readFileSync(path, 'utf8'));

describe.skipIf(lacks('cfn-lint'))('the packed tarball, outside the checkout', () => {
  const project = mkdtempSync(join(tmpdir(), 'dovetail-package-'));
  const installed = join(project, 'node_modules/dovetail-provisioner');
  // No credentials, and a home with none in it.
  const env = { PATH: process.env.PATH, HOME: project, AWS_EC2_METADATA_DISABLED: 'true' };
  const run = (program: string, args: string[], cwd = project) =>
    execFileSync(program, args, { cwd, env, encoding: 'utf8', maxBuffer: 2 ** 26, stdio: 'pipe' });
  const dovetail = (...args: string[]) => run(join(installed, 'dist/cli/main.js'), args);

  // Installed by hand, to need no network: the files of the tarball, beside its declared dependencies alone.
  beforeAll(() => {
    const tarball = run(
      'npm',
      ['pack', '--silent', '--offline', `--pack-destination=${project}`],
      process.cwd(),
    ).trim();
    mkdirSync(installed, { recursive: true });
    run('tar', ['-xzf', tarball, '-C', installed, '--strip-components=1']);
    for (const name of Object.keys(readJson('package.json').dependencies)) {
      const link = join(project, 'node_modules', name);
      mkdirSync(dirname(link), { recursive: true });
      symlinkSync(resolve('node_modules', name), link);
    }
  });
  afterAll(() => rmSync(project, { recursive: true }));

  it('runs its commands', () => {
    const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a' }, spec: { containers: [{ name: 'a' }] } };
    writeFileSync(join(project, 'pod.json'), JSON.stringify(pod));
    expect(JSON.parse(dovetail('plan', '-f', 'pod.json', '-o', 'json')).nodes).toMatchObject([{ pods: ['default/a'] }]);
    expect(dovetail('manifests')).toContain('name: provisioners.dovetail.sh');
    expect(dovetail('demo', '-f', 'pod.json')).toContain('Nothing is left');
  });

  it('is a library with types', () => {
    const program = `import { builtinCatalog, plan, type Plan } from 'dovetail-provisioner';
      // @ts-expect-error
      export const wrong: Plan['nodes'] = 1;
      console.log(typeof plan, builtinCatalog().region);`;
    writeFileSync(join(project, 'use.mts'), program);
    run(resolve('node_modules/.bin/tsc'), ['--strict', '--skipLibCheck', '--module', 'nodenext', 'use.mts']);
    expect(run(process.execPath, ['use.mjs'])).toBe('function us-east-1\n');
  });

  it.each([
    ['no parameters', {}],
    [
      'every parameter',
      {
        cluster: 'my_cluster',
        name: 'mine',
        subnetIds: 'subnet-0123abcd,subnet-4567abcd',
        securityGroupIds: 'sg-0123abcd',
        permissionsBoundary: 'arn:aws:iam::111122223333:policy/boundary',
        nodeRole: 'nodes',
        passableRoles: 'arn:aws:iam::111122223333:role/gpu-*',
        alarmTopic: 'arn:aws:sns:us-east-1:111122223333:alarms',
        imageParameters: '/images/*',
        runbookUrl: 'https://wiki.example.com/dovetail',
        logRetentionDays: '7',
        logLevel: 'DEBUG',
        webhookSecretVersion: '2',
        webhook: 'false',
        webhookConcurrency: '0',
      },
    ],
  ])('packages a stack with %s, in which cfn-lint finds no error', (_, params: Record<string, string>) => {
    const flags = Object.entries(params).flatMap(([name, value]) => ['--param', `${name}=${value}`]);
    run(resolve('node_modules/.bin/osls'), ['package', ...flags], installed);
    const python = (...args: string[]) => run(programPath('python'), ['-c', ...args], join(installed, '.serverless'));
    const file = 'cloudformation-template-update-stack.json';
    const lint = `import sys, cfnlint.api
for match in cfnlint.api.lint(open(sys.argv[1]).read(), regions=["us-east-1"]): print(match)`;
    const findings = python(lint, file).split('\n');
    expect(findings.filter((line) => line.startsWith('[E'))).toEqual([]);

    const { Resources, Outputs } = readJson(join(installed, '.serverless', file));
    // A second installation in the region could not have the same exports.
    expect(JSON.stringify(Outputs)).not.toContain('sls-dovetail');
    for (const fn of loadStack({ id: '111122223333', region: 'us-east-1' }, params).functions) {
      const { Handler, Code, ...rest } =
        Resources[`${fn.name[0]!.toUpperCase()}${fn.name.slice(1)}LambdaFunction`].Properties;
      expect(rest).toMatchObject({ FunctionName: fn.fullName, Timeout: fn.timeoutMs / 1000 });
      // The zip holds the very bundle that test/lambda/bundles.test.ts invokes, where Lambda will look for it.
      const unzip = 'import sys, zipfile; sys.stdout.buffer.write(zipfile.ZipFile(sys.argv[1]).read(sys.argv[2]))';
      const packaged = python(unzip, basename(Code.S3Key), Handler.replace(/\.handler$/, '.mjs'));
      expect(packaged === readFileSync(`dist/functions/${fn.name}.mjs`, 'utf8'), fn.name).toBe(true);
    }
  });
});
