import type { LaunchTemplate } from '../../../controllers/ports/cloud.ts';
import { ClusterError } from '../../../controllers/ports/cluster.ts';
import type { Identity, Operator } from '../../../controllers/ports/operator.ts';
import { type Heartbeat, storedHeartbeat } from '../../../controllers/shared/heartbeat.ts';
import { messageOf, UserError } from '../../../model/values/errors.ts';
import { plural } from '../../../model/values/text.ts';
import { isRecent } from '../health.ts';
import { readPauses } from '../pause.ts';
import { clusterNameOf, eksNamedBy, isSameCluster } from '../target.ts';
import { type Installed, readInstalled } from './installed.ts';
import {
  isDefined,
  namesIn,
  type Remains,
  readLaunchTemplates,
  readRemains,
  type Sides,
  undrained,
} from './leftovers.ts';

export interface UninstallOptions {
  cluster?: string;
  force?: boolean;
}

/** All that an uninstall would remove, and from where. */
export interface Survey {
  cluster?: string;
  identity?: Identity;
  sides: Sides;
  remains: Remains;
  launchTemplates: LaunchTemplate[];
  installed: Installed;
  notes: string[];
}

type AwsSide = Pick<Survey, 'identity' | 'notes'> & Pick<Sides, 'cloud'>;

const CHOOSE = "Choose the cluster's account and region with --profile and --region.";

/** It only reads. Whatever would stop an uninstall half-way, or aim it at the wrong cluster, is thrown here. */
export async function survey(operator: Operator, options: UninstallOptions): Promise<Survey> {
  const silence = await silenceOf(operator, options);
  const hasApiServer = silence === undefined;
  const heartbeat = hasApiServer ? await storedHeartbeat.read(operator) : undefined;
  const cluster = clusterNameOf(options.cluster, operator.address, heartbeat);
  if (!hasApiServer && !cluster) throw new UserError(`${silence}. Name the EKS cluster with --cluster.`);

  const { cloud, identity, notes } = hasApiServer
    ? await besideApiServer(operator, cluster, heartbeat)
    : await withoutApiServer(operator, cluster ?? '', options, silence);
  const sides = { hasApiServer, cloud };
  const [remains, launchTemplates, installed] = await Promise.all([
    readRemains(operator, sides),
    readLaunchTemplates(sides),
    hasApiServer ? readInstalled(operator) : { ours: [], kept: [] },
  ]);
  if (operator.account && !cloud && namesIn(remains.claims).length + remains.nodes.length > 0) {
    throw new UserError("the cluster has Dovetail's nodes, and nothing gives its name in EKS. Pass --cluster NAME.");
  }
  if (!options.force) await checkDrainable(operator, remains, heartbeat);
  return { cluster, identity, sides, remains, launchTemplates, installed, notes };
}

/** Why the API server gives no answer. One that refuses the credentials is there, so --force does not cover that. */
async function silenceOf({ objects }: Operator, { force }: UninstallOptions): Promise<string | undefined> {
  try {
    await objects.serverVersion();
    return undefined;
  } catch (cause) {
    if (!(cause instanceof ClusterError && cause.kind === 'Unavailable')) throw cause;
    const silence = messageOf(cause).replace(/\.$/, '');
    if (force) return silence;
    throw new UserError(`${silence}. If the cluster is gone, --force cleans up in AWS without it.`, { cause });
  }
}

async function besideApiServer({ account, address }: Operator, name?: string, heartbeat?: Heartbeat): Promise<AwsSide> {
  if (!account) return { notes: ['The sandbox has stopped, and its instances ended with it.'] };
  if (!name) return { notes: ['Nothing names the EKS cluster, so AWS was not looked at. With --cluster NAME it is.'] };
  const identity = await account.identity();
  const cloud = account.cluster(name);
  const eks = await cloud.describeCluster();
  if (eks && isSameCluster(eks, address, heartbeat)) return { cloud, identity, notes: [] };
  const where = `account ${identity.account}, ${identity.region}`;
  throw new UserError(
    eks
      ? `cluster ${name} in ${where} is not the one that the kubeconfig leads to. ${CHOOSE}`
      : `there is no cluster ${name} in ${where}, yet the kubeconfig leads to one that answers. ${CHOOSE} ` +
          'To clean up after a cluster that is gone, pass --force --kubeconfig /dev/null.',
  );
}

async function withoutApiServer(
  { account, address }: Operator,
  name: string,
  options: UninstallOptions,
  silence: string,
): Promise<AwsSide> {
  if (!account) throw new UserError(silence);
  const identity = await account.identity();
  const cloud = account.cluster(name);
  const eks = await cloud.describeCluster();
  const named = eksNamedBy(address);
  const isElsewhere =
    (named.account ?? identity.account) !== identity.account || (named.region ?? identity.region) !== identity.region;
  if (isElsewhere && named.name === name) {
    throw new UserError(
      `the kubeconfig's cluster ${name} is not in account ${identity.account}, ${identity.region}. ${CHOOSE}`,
    );
  }
  if (eks && !options.cluster && !isSameCluster(eks, address)) {
    throw new UserError(
      `EKS has a cluster ${name} at another address than the kubeconfig's. If you mean it, pass --cluster ${name}.`,
    );
  }
  const notes = [`${silence}. Only AWS is cleaned up.`];
  if (eks) notes.push(`Cluster ${name} still exists. Remove the stack now, or its functions may buy nodes again.`);
  return { cloud, identity, notes };
}

async function checkDrainable(operator: Operator, remains: Remains, heartbeat?: Heartbeat): Promise<void> {
  const count = undrained(remains).length;
  if (count === 0) return;
  const orForce = 'or pass --force to terminate with no drain';
  if (!isRecent(heartbeat, operator.clock.now())) {
    throw new UserError(
      `the functions show no sign of life, so nothing would drain ${plural(count, 'node')}. Run \`dovetail doctor\`, ${orForce}.`,
    );
  }
  if (!(await isDefined(operator, 'Settings')) || !(await isDefined(operator, 'Provisioner'))) {
    throw new UserError(`the functions cannot drain with a CRD missing. Apply \`dovetail manifests\`, ${orForce}.`);
  }
  const pauses = await readPauses(operator.cluster);
  const pause = pauses.find(({ activities }) => activities.includes('disruption'));
  if (!pause) return;
  const command = ['dovetail resume', pause.provisioner, '--only disruption'].filter(Boolean).join(' ');
  throw new UserError(`disruption is paused, so no drain would end. Run \`${command}\`, ${orForce}.`);
}
