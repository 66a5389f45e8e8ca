import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { systemClock } from '../../../lib/adapters/telemetry/system-clock.ts';
import { builtinCatalog } from '../../../lib/model/catalog/builtin/index.ts';
import { seededRandom } from '../../../lib/model/values/random.ts';
import { Account } from '../../../sandbox/aws/account.ts';
import { credentialsOf } from '../../../sandbox/aws/iam/principals.ts';
import { serveAccount } from '../../../sandbox/aws/wire/server.ts';
import { deploy } from '../../../sandbox/lambda/deploy.ts';
import { loadStack } from '../../../sandbox/lambda/stack.ts';
import { REVIEW_CASES, reviewOf } from './review-cases.ts';

const INVOKE = `
  const { handler } = await import('./bundle.mjs');
  const context = { awsRequestId: 'request-1', getRemainingTimeInMillis: () => 60000 };
  const response = await handler(JSON.parse(process.argv[1]), context).catch((error) => ({ threw: error.message }));
  process.stdout.write(JSON.stringify({ response }), () => process.exit());`;

describe('the bundles that `npm run build` writes', () => {
  const account = new Account({ catalog: builtinCatalog(), clock: systemClock, random: seededRandom(1) });
  const stack = loadStack(account);
  const folder = mkdtempSync(join(tmpdir(), 'dovetail-bundle-'));
  const deployed = (name: string) => stack.functions.find((fn) => fn.name === name)!;
  let server: Awaited<ReturnType<typeof serveAccount>>;
  /** Hangs up on every caller. It is the API server, and the host in the queues' URLs, which no call may use. */
  const deadEnd = createServer((socket) => socket.destroy());
  const deadHost = () => `127.0.0.1:${(deadEnd.address() as AddressInfo).port}`;

  beforeAll(async () => {
    await once(deadEnd.listen(0, '127.0.0.1'), 'listening');
    account.clusters.create('demo', { endpoint: `https://${deadHost()}` });
    deploy(stack, account);
    server = await serveAccount(account);
  });
  afterAll(async () => {
    await server.close();
    deadEnd.close();
    account.close();
    rmSync(folder, { recursive: true });
  });

  /** As in Lambda: alone in its folder, with the stack's environment and role. Every line it prints must be JSON. */
  async function invoke(name: string, event: unknown) {
    copyFileSync(`dist/functions/${name}.mjs`, join(folder, 'bundle.mjs'));
    const credentials = credentialsOf(deployed(name).principal);
    const variables = Object.entries(deployed(name).env).map(([key, value]) => [
      key,
      key.endsWith('_QUEUE_URL') ? `http://${deadHost()}${new URL(value).pathname}` : value,
    ]);
    const env = {
      ...Object.fromEntries(variables),
      HOME: folder,
      AWS_ENDPOINT_URL: server.url,
      AWS_ACCESS_KEY_ID: credentials.accessKeyId,
      AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
      AWS_EC2_METADATA_DISABLED: 'true',
      AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
    };
    const args = ['--input-type=module', '--eval', INVOKE, JSON.stringify(event)];
    const { stdout, stderr } = await promisify(execFile)(process.execPath, args, { cwd: folder, env });
    const lines = (stderr + stdout).split('\n').map((line) => JSON.parse(line));
    return { response: lines.pop().response, lines };
  }

  it('webhook is under 500 KB, with no EC2 or Kubernetes client', () => {
    const [webhook, sweep] = ['webhook', 'sweep'].map((name) => readFileSync(`dist/functions/${name}.mjs`));
    expect(webhook!.length).toBeLessThan(500_000);
    for (const trace of ['AmazonEC2', 'application/merge-patch+json']) {
      expect([webhook!.includes(trace), sweep!.includes(trace)], trace).toEqual([false, true]);
    }
  });

  it('webhook allows a review and puts its hint on the bus', async () => {
    const rawPath = `/${deployed('webhook').env.WEBHOOK_SECRET}`;
    const { response, lines } = await invoke('webhook', { rawPath, body: JSON.stringify(reviewOf(REVIEW_CASES[0]!)) });
    expect(JSON.parse(response.body).response.allowed).toBe(true);
    expect(lines).toEqual([]);
    await expect.poll(() => account.sqs.queue('dovetail-demo-provision').depth().visible).toBe(1);
  });

  it.each([
    ['provision', { kind: 'PodsPending' }],
    ['register', { kind: 'NodeChanged', node: 'a' }],
    ['terminate', { kind: 'TerminationDue', claim: 'a' }],
    ['disrupt', { kind: 'DisruptionDue' }],
  ])(
    '%s sets a malformed record aside, and keeps a hint while the API server is out of reach',
    async (name, detail) => {
      const bodies = { bad: '{', good: JSON.stringify({ source: 'dovetail', 'detail-type': detail.kind, detail }) };
      const attributes = { SentTimestamp: String(Date.now()) };
      const Records = Object.entries(bodies).map(([messageId, body]) => ({ messageId, body, attributes }));
      const { response, lines } = await invoke(name, { Records });
      expect(response).toEqual(
        expect.toBeOneOf([{ threw: expect.any(String) }, { batchItemFailures: [{ itemIdentifier: 'good' }] }]),
      );
      expect(lines[0]).toMatchObject({
        message: 'Set aside malformed message',
        messageId: 'bad',
        function_request_id: 'request-1',
      });
      expect(JSON.stringify(lines.slice(1))).toContain(deadHost());
    },
  );

  it('sweep reads EC2 and EKS, and says so when the cluster is gone', async () => {
    account.clusters.delete('demo');
    const { response, lines } = await invoke('sweep', {});
    expect(response).toBeUndefined();
    expect(lines).toMatchObject([{ level: 'WARN', message: expect.stringContaining('cluster does not exist') }]);
  });
});
