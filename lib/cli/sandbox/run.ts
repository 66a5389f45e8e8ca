import { once } from 'node:events';
import { prepareSandbox } from '../../../sandbox/sandbox.ts';
import { isLoopback } from '../../adapters/kubernetes/connection.ts';
import { kubeconfigConnection } from '../../adapters/kubernetes/kubeconfig.ts';
import { SECOND } from '../../model/values/duration.ts';
import { UserError } from '../../model/values/errors.ts';
import { readCatalog } from '../input/catalog.ts';
import { terminalOf } from '../render/terminal.ts';
import { jsonLine, type LogEntry, logTo, readableLine } from './log.ts';
import { checkPattern } from './no-capacity.ts';

export interface SandboxFlags {
  kubeconfig: string;
  context?: string;
  catalog?: string;
  bootSeconds: number;
  noCapacity?: string;
  webhook: boolean;
  allowRemote?: boolean;
  quiet?: boolean;
}

export async function runSandbox(flags: SandboxFlags): Promise<void> {
  const { noCapacity, webhook } = flags;
  if (noCapacity !== undefined) checkPattern(noCapacity);
  const catalog = await readCatalog(flags.catalog);
  const connection = kubeconfigConnection(flags);
  const { origin } = connection.server;
  if (!isLoopback(connection.server) && !flags.allowRemote) {
    throw new UserError(
      `${origin} is not on loopback. The sandbox adds make-believe nodes to a cluster; pass --allow-remote if you mean it.`,
    );
  }

  const terminal = terminalOf(process.stdout);
  const isTerminal = process.stdout.isTTY === true;
  let isReady = false;
  const write = (entry: LogEntry): void => {
    // Before that, only the probe of the webhook runs.
    if (!isReady || (flags.quiet && entry.level === 'debug')) return;
    process.stdout.write(`${isTerminal ? readableLine(entry, terminal) : jsonLine(entry)}\n`);
  };
  // Listen from the start, so that a sandbox that is stopped as soon as it is ready still removes its webhooks.
  const interrupted = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  const sandbox = await prepareSandbox({
    connection,
    catalog,
    webhook,
    conditions: { noCapacity },
    behaviour: () => ({ bootMs: flags.bootSeconds * SECOND }),
    logOf: (name) => logTo(write, name),
    ...((isTerminal || flags.quiet) && { metrics: { record() {} } }),
  });
  const prices = catalog.notice ? `${catalog.notice.replace(/\.$/, '')}. ` : '';
  process.stdout.write(
    `sandbox ready on ${origin}, as cluster "demo" in ${catalog.region}. ${prices}Spot prices are simulated. Stop it with Ctrl-C.\n`,
  );
  isReady = true;
  sandbox.start();
  await interrupted;
  await sandbox.stop();
}
