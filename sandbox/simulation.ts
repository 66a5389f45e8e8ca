import { manifests } from '../infra/manifests.ts';
import { once } from '../lib/adapters/lambda/once.ts';
import { hintFor } from '../lib/adapters/lambda/review-hints.ts';
import type { Cluster } from '../lib/controllers/ports/cluster.ts';
import type { Context } from '../lib/controllers/ports/index.ts';
import type { Catalog } from '../lib/model/catalog/catalog.ts';
import { getOrCreate } from '../lib/model/values/collections.ts';
import { seededRandom } from '../lib/model/values/random.ts';
import { Account } from './aws/account.ts';
import { directConnection, httpConnection } from './aws/connection.ts';
import type { Conditions } from './aws/core/behavior.ts';
import { serveAccount } from './aws/wire/server.ts';
import type { KubeletOptions, Kubelets } from './kubelet/kubelets.ts';
import { startControllers } from './kubernetes/controllers/index.ts';
import type { Workloads } from './kubernetes/controllers/workloads.ts';
import { MemoryCluster } from './kubernetes/memory-cluster.ts';
import { type Grant, grantsOf, restrictedCluster } from './kubernetes/rbac.ts';
import { shippedHandlers } from './lambda/handlers.ts';
import { LambdaRunner } from './lambda/runner.ts';
import { attachKubelets } from './machines.ts';
import { Recording } from './recording.ts';
import { VirtualClock } from './time/virtual-clock.ts';

const START = Date.UTC(2027, 0, 4, 9);
const shippedManifests = once(() => manifests({}));
const grantsByGroups = new Map<string, Grant[]>();

function shippedGrants(groups: readonly string[]): Grant[] {
  return getOrCreate(grantsByGroups, groups.join(), () => grantsOf(shippedManifests(), { groups }));
}

/** A function instance's two ways out. All that it does to the world passes through them. */
export interface Backends {
  cluster: Cluster;
  aws: Pick<Account, 'region' | 'call'>;
}

export interface FunctionEnvironment {
  name: string;
  killed: AbortSignal;
  crash(): void;
}

export interface SimulationOptions {
  catalog: Catalog;
  seed?: number;
  startAt?: number;
  conditions?: Partial<Conditions>;
  behaviour?: KubeletOptions['behaviour'];
  /** Without it, only the sweep notices anything. */
  webhook?: boolean;
  /** Sends the SDK's calls over loopback HTTP. Without it they skip the wire, which is faster and repeats exactly. */
  overHttp?: boolean;
  /** Leaves it to the caller to start the runner, whose first sweep begins at once. */
  dormant?: boolean;
  /** May wrap the ports of each invocation of the named function. */
  intercept?(context: Context, name: string): Context;
  /** Asked at each cold start. It may wrap the links, below the adapters and their retries. `overHttp` skips `aws`. */
  wire?(backends: Backends, instance: FunctionEnvironment): Backends;
}

export interface Simulation {
  clock: VirtualClock;
  account: Account;
  cluster: MemoryCluster;
  workloads: Workloads;
  kubelets: Kubelets;
  runner: LambdaRunner;
  recording: Recording;
  stop(): Promise<void>;
}

/**
 * The shipped handlers, each under its own IAM policy and RBAC role, with a stand-in account and an in-memory cluster.
 * Nothing happens until the caller runs the clock.
 */
export async function startSimulation(options: SimulationOptions): Promise<Simulation> {
  const { catalog, seed = 1, startAt = START, conditions, behaviour, webhook = true, overHttp, intercept } = options;
  const clock = new VirtualClock(startAt);
  const random = seededRandom(seed);
  const account = new Account({ catalog, clock, random, conditions });
  const server = overHttp ? await serveAccount(account) : undefined;
  const recording = new Recording(clock);
  const cluster: MemoryCluster = new MemoryCluster({
    clock,
    async admit(request) {
      // The webhook's own rule stands in for the match conditions, which spares an invocation for every other write.
      if (webhook && hintFor(request))
        await runner.admit({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request });
    },
  });
  const runner: LambdaRunner = new LambdaRunner({
    account,
    clock,
    random,
    instantiate: shippedHandlers(({ name, principal, groups }, killed, crash) => {
      const direct = { cluster: restrictedCluster(cluster, shippedGrants(groups)), aws: account };
      const backends = options.wire?.(direct, { name, killed, crash }) ?? direct;
      return {
        clock,
        random,
        aws: server ? httpConnection(account, principal, server.url, clock) : directConnection(backends.aws, principal),
        cluster: backends.cluster,
        log: recording.logOf(name),
        metrics: recording,
        intercept: (context) => intercept?.(context, name) ?? context,
      };
    }),
  });
  const controllers = startControllers(cluster, clock, random);
  const kubelets = attachKubelets(account, cluster, clock, { behaviour });
  kubelets.on('trouble', (trouble) => recording.logOf('kubelet').warn('Kubelet failed', trouble));
  if (!options.dormant) runner.start();

  async function stop(): Promise<void> {
    runner.stop();
    kubelets.stop();
    controllers.stop();
    account.close();
    await server?.close();
  }
  return { clock, account, cluster, workloads: controllers.workloads, kubelets, runner, recording, stop };
}
