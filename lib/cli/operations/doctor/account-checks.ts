import type { Provisioner } from '../../../model/api/provisioner.ts';
import { allows } from '../../../model/requirements.ts';
import { messageOf } from '../../../model/values/errors.ts';
import { LABEL } from '../../../model/values/names.ts';
import { plural } from '../../../model/values/text.ts';
import { isSameCluster } from '../eks-cluster.ts';
import { isRecent } from '../health.ts';
import { functionGroups } from './access-rules.ts';
import { type CheckResult, DEPLOY, failed, passed, skipped, warning } from './check-result.ts';
import { type Facts, type NodeAccess, orUndefined, PrerequisiteError } from './facts.ts';

/* Whether the AWS side is there, and lets the functions and the nodes in. */

const CHOOSE_ACCOUNT =
  "Choose the cluster's account and region with --profile and --region, and its name with --cluster.";
const COMPLETE_STATUSES = ['CREATE_COMPLETE', 'UPDATE_COMPLETE', 'IMPORT_COMPLETE'];

export function checkCredentials({ identity }: Facts): CheckResult[] {
  try {
    const { arn, region } = identity();
    return [passed(`You are ${arn}, in ${region}.`)];
  } catch (error) {
    if (error instanceof PrerequisiteError) return [failed(error.message, 'Start `dovetail sandbox` again.')];
    const remedy = 'Sign in, as with `aws sso login`, and name the profile and region with --profile and --region.';
    return [failed(messageOf(error), remedy)];
  }
}

export function checkEksCluster({ clusterName, eksCluster, identity, address, heartbeat }: Facts): CheckResult[] {
  const name = clusterName();
  if (!name)
    return [failed("Neither a sweep nor the kubeconfig gives the EKS cluster's name.", 'Pass --cluster NAME.')];
  const eks = eksCluster();
  const where = `account ${identity().account}, ${identity().region}`;
  if (!eks) return [failed(`There is no cluster ${name} in ${where}.`, CHOOSE_ACCOUNT)];
  if (!address || isSameCluster(eks, address, orUndefined(heartbeat))) return [passed(`${name} is in ${where}.`)];
  return [
    failed(`Cluster ${name} in ${where} is at ${eks.endpoint}, and the kubeconfig leads elsewhere.`, CHOOSE_ACCOUNT),
  ];
}

export function checkStack({ stack, stackName, clusterName }: Facts): CheckResult[] {
  const deployed = stack();
  if (!deployed) {
    return [failed(`There is no stack ${stackName()}.`, `${DEPLOY} If it has another name, pass --stack NAME.`)];
  }
  const { name, status, parameters } = deployed;
  if (parameters.Cluster !== clusterName()) {
    const remedy = `Pass --stack NAME, or deploy with --param cluster=${clusterName()}.`;
    return [failed(`${name} serves cluster ${parameters.Cluster ?? 'none'}, not ${clusterName()}.`, remedy)];
  }
  const message = `${name} is ${status}.`;
  if (COMPLETE_STATUSES.includes(status)) return [passed(message)];
  if (status.endsWith('_IN_PROGRESS')) return [warning(message, 'Wait for CloudFormation, and check again.')];
  const remedy = `Find the cause with \`aws cloudformation describe-stack-events --stack-name ${name}\`, and deploy again.`;
  // After a rolled-back update, the version before it still runs.
  return [(status === 'UPDATE_ROLLBACK_COMPLETE' ? warning : failed)(message, remedy)];
}

export function checkAccessEntries({ endpointAccess, accessEntries, shipped, clusterName }: Facts): CheckResult[] {
  if (endpointAccess().authenticationMode === 'CONFIG_MAP') {
    const command = `aws eks update-cluster-config --name ${clusterName()} --access-config authenticationMode=API_AND_CONFIG_MAP`;
    return [failed('The cluster takes no access entries.', `Run \`${command}\`. ${DEPLOY}`)];
  }
  const granted = new Set(accessEntries().flatMap(({ groups }) => groups));
  const wanted = functionGroups(shipped);
  const missing = wanted.filter((group) => !granted.has(group));
  if (missing.length === 0) return [passed(`Each of the ${wanted.length} functions that enter the cluster has one.`)];
  const command = `aws eks create-access-entry --cluster-name ${clusterName()} --principal-arn ROLE --kubernetes-groups GROUP`;
  const remedy = `${DEPLOY} A deployment does not notice a deleted entry; restore that with \`${command}\`.`;
  return [failed(`No access entry gives the group ${missing.join(', ')}.`, remedy)];
}

export function checkNodeAccess({ nodeAccess, endpointAccess, clusterName }: Facts): CheckResult[] {
  const results = nodeAccess().flatMap(({ instanceProfile, role, entry }: NodeAccess) => {
    if (!role) {
      const remedy = "Correct the template's instanceProfile, or name the stack's NodeRole as its role.";
      return failed(`Instance profile ${instanceProfile} does not exist, or holds no role.`, remedy);
    }
    if (entry?.type === 'EC2_LINUX') return [];
    const command = `aws eks create-access-entry --cluster-name ${clusterName()} --principal-arn ${role} --type EC2_LINUX`;
    if (entry)
      return failed(`The access entry of ${role} is of type ${entry.type}.`, `Delete it, and run \`${command}\`.`);
    return endpointAccess().authenticationMode === 'API'
      ? failed(`${role} has no access entry, so its nodes cannot join.`, `Run \`${command}\`.`)
      : warning(`${role} has no access entry, so its nodes join only if aws-auth lists it.`, `Run \`${command}\`.`);
  });
  if (results.length > 0) return results;
  return [nodeAccess().length > 0 ? passed('Each node role has its access entry.') : skipped('No template resolves.')];
}

/** Only a sweep can prove reach, since the functions' network is not the operator's. Without one, settings may disprove it. */
export function checkNetwork({ heartbeat, endpointAccess, stack, now }: Facts): CheckResult[] {
  if (isRecent(orUndefined(heartbeat), now)) return [passed('A recent sweep reached both EKS and the API server.')];
  const deployed = stack();
  if (!deployed) return [skipped('There is no stack.')];
  const { publicCidrs } = endpointAccess();
  const { SubnetIds } = deployed.parameters;
  if (SubnetIds) {
    const remedy =
      "Let their security group reach the cluster's on port 443, and give the subnets a NAT gateway or endpoints for EC2, EKS, SQS, EventBridge and SSM.";
    return [warning(`The functions are in ${SubnetIds}, and no recent sweep shows that they get through.`, remedy)];
  }
  if (publicCidrs.includes('0.0.0.0/0'))
    return [passed('The endpoint is public, and the functions are outside any VPC.')];
  const limit = publicCidrs.length > 0 ? `admits only ${publicCidrs.join(', ')}` : 'is private';
  const remedy = "Deploy with --param subnetIds=IDS --param securityGroupIds=IDS, in the cluster's VPC.";
  return [failed(`The endpoint ${limit}, and the functions are outside the VPC.`, remedy)];
}

export function checkDeadLetters({ deadLetters }: Facts): CheckResult[] {
  const queues = deadLetters();
  if (queues.length === 0) return [skipped('The stack has no dead-letter queue.')];
  const results = queues
    .filter(({ messages }) => messages > 0)
    .map(({ queueArn, messages }) =>
      failed(
        `${queueArn.split(':').at(-1)} holds ${plural(messages, 'message')}.`,
        `Mend the cause in the function's log, then run \`aws sqs start-message-move-task --source-arn ${queueArn}\`.`,
      ),
    );
  return results.length > 0 ? results : [passed(`All ${queues.length} queues are empty.`)];
}

export function checkSpotRole({ hasSpotRole, provisioners }: Facts): CheckResult[] {
  if (hasSpotRole()) return [passed('AWSServiceRoleForEC2Spot exists.')];
  const remedy = 'Run `aws iam create-service-linked-role --aws-service-name spot.amazonaws.com`.';
  const spotProvisioners = orUndefined(provisioners)
    ?.items.filter(allowsSpot)
    .map(({ metadata }) => metadata.name);
  if (!spotProvisioners)
    return [warning('AWSServiceRoleForEC2Spot does not exist, so no spot instance can launch.', remedy)];
  if (spotProvisioners.length === 0)
    return [passed('AWSServiceRoleForEC2Spot does not exist, and no provisioner needs it.')];
  return [
    failed(`AWSServiceRoleForEC2Spot does not exist, so ${spotProvisioners.join(', ')} can launch no spot.`, remedy),
  ];
}

function allowsSpot({ spec }: Provisioner): boolean {
  const rules = spec.requirements.filter(({ key }) => key === LABEL.capacityType);
  return rules.length > 0 && rules.every((rule) => allows(rule, 'spot'));
}
