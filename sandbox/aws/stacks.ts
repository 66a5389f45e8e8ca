import { z } from 'zod';
import { type Actions, action, type Caller } from './core/action.ts';
import type { AccountContext } from './core/context.ts';
import { invalid } from './core/errors.ts';
import { paginate } from './core/paging.ts';

const PAGE_SIZE = 100;

export interface StackRecord {
  status: string;
  parameters: Record<string, string>;
  resources: { id: string; type: string; physicalId: string }[];
}

/** CloudFormation's record of what was deployed. It deploys nothing itself. */
export class Stacks {
  readonly byName = new Map<string, StackRecord>();
  readonly #context: AccountContext;

  constructor(context: AccountContext) {
    this.#context = context;
  }

  actions(): Actions {
    const named = z.strictObject({ StackName: z.string() });
    return {
      DescribeStacks: action(named, ({ StackName }, caller) => {
        const { status, parameters } = this.#authorizedStack(StackName, caller);
        const Parameters = Object.entries(parameters).map(([ParameterKey, ParameterValue]) => ({
          ParameterKey,
          ParameterValue,
        }));
        return { Stacks: [{ StackName, StackStatus: status, Parameters }] };
      }),
      ListStackResources: action(named.extend({ NextToken: z.string().optional() }), (input, caller) => {
        const { resources } = this.#authorizedStack(input.StackName, caller);
        const { page, NextToken } = paginate(this.#context, resources, { ...input, MaxResults: PAGE_SIZE });
        const StackResourceSummaries = page.map(({ id, type, physicalId }) => ({
          LogicalResourceId: id,
          PhysicalResourceId: physicalId,
          ResourceType: type,
          ResourceStatus: 'CREATE_COMPLETE',
        }));
        return { StackResourceSummaries, NextToken };
      }),
    };
  }

  #authorizedStack(name: string, caller: Caller): StackRecord {
    caller.authorize([{ resource: this.#context.arn('cloudformation', `stack/${name}/0`) }]);
    const stack = this.byName.get(name);
    if (!stack) throw invalid('cloudformation', `Stack with id ${name} does not exist`);
    return stack;
  }
}
