import { execFile } from 'node:child_process';
import { tmpdir } from 'node:os';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { z } from 'zod';
import { SECOND } from '../../../lib/model/values/duration.ts';
import { credentialsOf } from '../../../sandbox/aws/iam/principals.ts';
import { findSandbox } from '../../../sandbox/marker.ts';
import { ROOT } from '../publish.ts';
import type { BenchSetup } from './setup.ts';

const INVOKE = `
  const [bundle, event, timeoutMs] = process.argv.slice(1);
  const { handler } = await import(bundle);
  const context = { awsRequestId: 'bench', getRemainingTimeInMillis: () => timeoutMs - performance.now() };
  const response = await handler(JSON.parse(event), context);
  const report = JSON.stringify({ response, ms: performance.now(), ...process.resourceUsage() });
  process.stdout.write(report, () => process.exit());`;

const reportSchema = z.object({
  response: z.object({ batchItemFailures: z.array(z.unknown()) }),
  ms: z.number(),
  userCPUTime: z.number(),
  systemCPUTime: z.number(),
  maxRSS: z.number(),
});

export interface PassCost {
  seconds: number;
  cpuSeconds: number;
  memoryMiB: number;
  /** The warnings and errors that it logged. */
  stderr: string;
}

/** Hands one hint to the built `provision` bundle in a process of its own, and measures that from its start. */
export async function provisionOnce({ plane, sandbox }: BenchSetup): Promise<PassCost> {
  const deployed = sandbox.runner.functions.find(({ name }) => name === 'provision');
  if (!deployed) throw new Error('the stack has no function provision');
  // Without an endpoint the SDK would turn to the real AWS.
  const account = await findSandbox(plane.cluster);
  if (typeof account !== 'object') throw new Error('the stand-in account has no address');
  const { accessKeyId, secretAccessKey, sessionToken } = credentialsOf(deployed.principal);
  const env = {
    ...deployed.env,
    HOME: tmpdir(),
    AWS_ENDPOINT_URL: account.endpoint,
    AWS_ACCESS_KEY_ID: accessKeyId,
    AWS_SECRET_ACCESS_KEY: secretAccessKey,
    AWS_SESSION_TOKEN: sessionToken,
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
  };
  const detail = { kind: 'PodsPending' };
  const body = JSON.stringify({ source: 'dovetail', 'detail-type': detail.kind, detail });
  const event = { Records: [{ messageId: 'hint', body, attributes: { SentTimestamp: String(Date.now()) } }] };
  const bundle = pathToFileURL(resolve(ROOT, 'dist/functions/provision.mjs')).href;
  const args = ['--input-type=module', '--eval', INVOKE, bundle, JSON.stringify(event), String(deployed.timeoutMs)];
  const { stdout, stderr } = await promisify(execFile)(process.execPath, args, { env });

  const report = reportSchema.parse(JSON.parse(stdout.slice(stdout.lastIndexOf('\n') + 1)));
  if (report.response.batchItemFailures.length > 0) throw new Error(`the pass failed:\n${stderr}`);
  const cpuSeconds = (report.userCPUTime + report.systemCPUTime) / 1e6;
  return { seconds: report.ms / SECOND, cpuSeconds, memoryMiB: report.maxRSS / 1024, stderr };
}
