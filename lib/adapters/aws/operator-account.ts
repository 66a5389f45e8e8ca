import { CloudFormationClient, DescribeStacksCommand, ListStackResourcesCommand } from '@aws-sdk/client-cloudformation';
import { DescribeAccessEntryCommand, DescribeClusterCommand, ListAccessEntriesCommand } from '@aws-sdk/client-eks';
import { GetInstanceProfileCommand, GetRoleCommand } from '@aws-sdk/client-iam';
import { GetQueueAttributesCommand } from '@aws-sdk/client-sqs';
import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import pLimit from 'p-limit';
import { z } from 'zod';
import type { Clock } from '../../controllers/ports/clock.ts';
import type { AccessEntry, Account, DeadLetters, EksCluster, Stack } from '../../controllers/ports/operator.ts';
import { cliGatewayOptions, regionOf } from './api/cli-gateway.ts';
import { type AwsConnection, connect } from './api/connection.ts';
import { AwsFailure } from './api/failure.ts';
import { Gateway, parseResponse } from './api/gateway.ts';
import { createCloud } from './cloud.ts';

const DESCRIBE_CONCURRENCY = 4;

const identitySchema = z.object({ Account: z.string(), Arn: z.string() });
const depthSchema = z.object({ QueueArn: z.string(), ApproximateNumberOfMessages: z.coerce.number() });

/** STS and CloudFormation are connected here and not in `AwsClients`, which keeps them out of the functions' bundles. */
export function operatorAccount(connection: AwsConnection, clock?: Clock): Account {
  const options = cliGatewayOptions(connection, clock);
  const gateway = new Gateway(options);
  const sts = connect(STSClient, connection, { timeoutMs: 5000 });
  const cloudFormation = connect(CloudFormationClient, connection);
  return {
    async identity() {
      const region = await regionOf(gateway);
      const response = await gateway.call('sts:GetCallerIdentity', () => sts.send(new GetCallerIdentityCommand({})));
      const { Account: account, Arn: arn } = parseResponse(identitySchema, response, 'the caller');
      return { account, arn, region };
    },
    stack: (name) => describeStack(gateway, cloudFormation, name),
    async deadLetters(StackName) {
      const resources = await gateway.list(
        'cloudformation:ListStackResources',
        (_, NextToken) => cloudFormation.send(new ListStackResourcesCommand({ StackName, NextToken })),
        (page) => page.StackResourceSummaries,
      );
      const queues = resources.filter(
        (each) => each.ResourceType === 'AWS::SQS::Queue' && each.LogicalResourceId?.endsWith('DeadLetters'),
      );
      return Promise.all(queues.map(({ PhysicalResourceId }) => depthOf(gateway, PhysicalResourceId)));
    },
    async hasRole(RoleName) {
      const response = await gateway.callIgnoring('NoSuchEntityException', 'iam:GetRole', ({ iam }) =>
        iam.send(new GetRoleCommand({ RoleName })),
      );
      return response !== undefined;
    },
    async roleIn(InstanceProfileName) {
      const response = await gateway.callIgnoring('NoSuchEntityException', 'iam:GetInstanceProfile', ({ iam }) =>
        iam.send(new GetInstanceProfileCommand({ InstanceProfileName })),
      );
      return response?.InstanceProfile?.Roles?.[0]?.Arn;
    },
    cluster: (clusterName) => ({ ...createCloud({ ...options, clusterName }), ...accessTo(gateway, clusterName) }),
  };
}

async function describeStack(gateway: Gateway, client: CloudFormationClient, name: string): Promise<Stack | undefined> {
  try {
    const { Stacks: [stack] = [] } = await gateway.call('cloudformation:DescribeStacks', () =>
      client.send(new DescribeStacksCommand({ StackName: name })),
    );
    // A parameter that was left blank is the empty string in CloudFormation.
    const parameters = (stack?.Parameters ?? []).map((each) => [each.ParameterKey, each.ParameterValue ?? '']);
    return stack && { name, status: stack.StackStatus ?? 'UNKNOWN', parameters: Object.fromEntries(parameters) };
  } catch (error) {
    // CloudFormation has no code of its own for this.
    if (error instanceof AwsFailure && error.code === 'ValidationError' && /does not exist/.test(error.message)) return;
    throw error;
  }
}

async function depthOf(gateway: Gateway, QueueUrl: string | undefined): Promise<DeadLetters> {
  const { Attributes } = await gateway.call('sqs:GetQueueAttributes', ({ sqs }) =>
    sqs.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['QueueArn', 'ApproximateNumberOfMessages'] })),
  );
  const { QueueArn, ApproximateNumberOfMessages } = parseResponse(depthSchema, Attributes, `queue ${QueueUrl}`);
  return { queueArn: QueueArn, messages: ApproximateNumberOfMessages };
}

function accessTo(
  gateway: Gateway,
  clusterName: string,
): Pick<EksCluster, 'endpointAccess' | 'accessEntries' | 'accessEntry'> {
  async function accessEntry(principal: string): Promise<AccessEntry | undefined> {
    const response = await gateway.callIgnoring('ResourceNotFoundException', 'eks:DescribeAccessEntry', ({ eks }) =>
      eks.send(new DescribeAccessEntryCommand({ clusterName, principalArn: principal })),
    );
    const { type = 'STANDARD', kubernetesGroups: groups = [] } = response?.accessEntry ?? {};
    return response && { principal, type, groups };
  }
  return {
    accessEntry,
    async accessEntries() {
      const limit = pLimit(DESCRIBE_CONCURRENCY);
      const principals = await gateway.list(
        'eks:ListAccessEntries',
        async ({ eks }, nextToken) => {
          const page = await eks.send(new ListAccessEntriesCommand({ clusterName, nextToken }));
          return { ...page, NextToken: page.nextToken };
        },
        (page) => page.accessEntries,
      );
      return (await Promise.all(principals.map((principal) => limit(accessEntry, principal)))).flatMap(
        (entry) => entry ?? [],
      );
    },
    async endpointAccess() {
      const { cluster } = await gateway.call('eks:DescribeCluster', ({ eks }) =>
        eks.send(new DescribeClusterCommand({ name: clusterName })),
      );
      const { endpointPublicAccess, publicAccessCidrs = [] } = cluster?.resourcesVpcConfig ?? {};
      return {
        publicCidrs: endpointPublicAccess ? publicAccessCidrs : [],
        authenticationMode: cluster?.accessConfig?.authenticationMode ?? 'CONFIG_MAP',
      };
    },
  };
}
