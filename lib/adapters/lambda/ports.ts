import { randomUUID } from 'node:crypto';
import type { Clock } from '../../controllers/ports/clock.ts';
import type { Cloud } from '../../controllers/ports/cloud.ts';
import { type Cluster, ClusterError } from '../../controllers/ports/cluster.ts';
import type { Ports } from '../../controllers/ports/index.ts';
import { randomId } from '../../model/values/random.ts';
import { type AwsClients, createAwsClients } from '../aws/api/clients.ts';
import { createCloud } from '../aws/cloud.ts';
import { eksTokens } from '../aws/eks-token.ts';
import { createHints } from '../aws/hints.ts';
import { ApiClient } from '../kubernetes/api-client.ts';
import { KubernetesCluster } from '../kubernetes/cluster.ts';
import { eksConnection } from '../kubernetes/eks-connection.ts';
import { systemClock } from '../telemetry/system-clock.ts';
import { HINT_SOURCE, type WorkflowEnvironment } from './environment.ts';
import type { Runtime } from './runtime.ts';

/** Builds the real adapters, except those that the runtime supplies. Nothing connects before it is used. */
export function buildPorts(environment: WorkflowEnvironment, runtime: Runtime & Pick<Ports, 'log' | 'metrics'>): Ports {
  const { clock = systemClock, random = Math.random, log, metrics } = runtime;
  const clusterName = environment.CLUSTER_NAME;
  const clients = createAwsClients(runtime.aws);
  const cloud = createCloud({ clients, clusterName, clock, random, log, metrics });
  const queueUrls = {
    provision: environment.PROVISION_QUEUE_URL,
    register: environment.REGISTER_QUEUE_URL,
    terminate: environment.TERMINATE_QUEUE_URL,
    disrupt: environment.DISRUPT_QUEUE_URL,
  };
  return {
    cloud,
    cluster: runtime.cluster ?? eksCluster(clusterName, cloud, clients, clock),
    hints: createHints({ clients, busName: environment.EVENT_BUS, source: HINT_SOURCE, queueUrls, clock, random }),
    clock,
    log,
    metrics,
    // Ids become client tokens, which must never repeat: only a simulation draws them from its seed.
    newId: () => (runtime.random ? randomId(runtime.random) : randomUUID().replaceAll('-', '')),
  };
}

function eksCluster(clusterName: string, cloud: Cloud, clients: AwsClients, clock: Clock): Cluster {
  const connection = eksConnection({
    clock,
    token: eksTokens({ clients, clusterName, clock }),
    async describe() {
      const description = await cloud.describeCluster();
      // Not `NotFound`, which would say that the object asked for is gone.
      if (!description) throw new ClusterError('Unavailable', `EKS has no cluster named ${clusterName}`);
      return description;
    },
  });
  return new KubernetesCluster(new ApiClient(connection, { clock }));
}
