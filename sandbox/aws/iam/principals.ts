import type { Caller } from '../core/action.ts';
import { ACCOUNT_ID, sha256 } from '../core/context.ts';
import { AwsError, denied, type ServiceName } from '../core/errors.ts';
import { Policy } from './policy.ts';
import { roleArn } from './roles.ts';

/** A principal that may do anything. */
export const ADMIN = 'admin';

export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken: string;
}

/** A principal's dummy credentials, which follow from its name and are worthless anywhere else. */
export function credentialsOf(principal: string): Credentials {
  const accessKeyId = `SANDBOX${sha256(principal).slice(0, 13).toUpperCase()}`;
  return { accessKeyId, secretAccessKey: `secret/${accessKeyId}`, sessionToken: `session/${accessKeyId}+=` };
}

/** Who may call the account, and what their policies let them do. */
export class Principals {
  readonly #region: string;
  readonly #policies = new Map<string, Policy>();
  readonly #byAccessKey = new Map<string, string>();

  constructor(region: string) {
    this.#region = region;
    this.add(ADMIN, [{ Statement: { Effect: 'Allow', Action: '*', Resource: '*' } }]);
  }

  /** Adds a role with these identity policies, or replaces its policies. */
  add(name: string, policyDocuments: readonly unknown[]): void {
    this.#policies.set(name, new Policy(policyDocuments));
    this.#byAccessKey.set(credentialsOf(name).accessKeyId, name);
  }

  withAccessKey(accessKeyId: string): string {
    const name = this.#byAccessKey.get(accessKeyId);
    if (name === undefined) throw unknownPrincipal();
    return name;
  }

  /** A principal, as one call sees it. */
  caller(name: string, service: ServiceName, operation: string, dryRun: boolean): Caller {
    const policy = this.#policies.get(name);
    if (!policy) throw unknownPrincipal();
    const principal = roleArn(name);
    const globalKeys = {
      'aws:PrincipalAccount': ACCOUNT_ID,
      'aws:PrincipalArn': principal,
      // IAM's one endpoint is in us-east-1, wherever the caller is.
      'aws:RequestedRegion': service === 'iam' ? 'us-east-1' : this.#region,
      'aws:SecureTransport': 'true',
    };

    const denial: Caller['denial'] = (accesses) => {
      for (const { action = `${service}:${operation}`, resource, requestContext } of accesses) {
        const decision = policy.decide({
          principal,
          action,
          resource,
          requestContext: { ...globalKeys, ...requestContext },
        });
        if (decision === 'Allow') continue;
        const cause = decision === 'ExplicitDeny' ? 'with an explicit deny' : 'because no policy allows it';
        return denied(
          service,
          `User: ${principal} is not authorized to perform: ${action} on resource: ${resource} ${cause}`,
        );
      }
      return undefined;
    };
    const authorize: Caller['authorize'] = (accesses = [{ resource: '*' }]) => {
      const error = denial(accesses);
      if (error) throw error;
      if (dryRun) throw new AwsError('DryRunOperation', 'Request would have succeeded, but DryRun flag is set.', 412);
    };
    return { name, service, authorize, denial };
  }
}

function unknownPrincipal(): AwsError {
  return new AwsError('InvalidClientTokenId', 'The security token included in the request is invalid.', 403);
}
