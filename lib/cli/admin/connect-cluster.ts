import { ApiClient } from '../../adapters/kubernetes/api-client.ts';
import { KubernetesCluster } from '../../adapters/kubernetes/cluster.ts';
import { isNotServed } from '../../adapters/kubernetes/failures.ts';
import { type KubeconfigChoice, kubeconfigConnection } from '../../adapters/kubernetes/kubeconfig.ts';
import type { Log } from '../../controllers/ports/telemetry.ts';
import type { Store } from '../../controllers/shared/documents.ts';
import { UserError } from '../../model/values/errors.ts';
import { printable } from '../../model/values/text.ts';

const ignore = (): void => {};

function warn(message: string, fields: Record<string, unknown> = {}): void {
  process.stderr.write(`warning: ${printable(`${message}: ${Object.values(fields).filter(Boolean).join(' ')}`)}\n`);
}

/** Warnings from the controllers' code, such as about an object that was skipped, go to standard error. */
export const terminalLog: Log = { debug: ignore, info: ignore, warn, error: warn };

/** Runs a command that needs the cluster alone. */
export async function withCluster<T>(
  flags: KubeconfigChoice,
  work: (store: Store, namespace: string) => Promise<T>,
): Promise<T> {
  const connection = kubeconfigConnection(flags);
  try {
    return await work(
      { cluster: new KubernetesCluster(new ApiClient(connection)), log: terminalLog },
      connection.namespace,
    );
  } catch (cause) {
    if (!isNotServed(cause)) throw cause;
    throw new UserError(
      `Dovetail's CRDs are not installed at ${connection.server.origin}. Run \`dovetail manifests | kubectl apply -f -\`.`,
      { cause },
    );
  }
}
