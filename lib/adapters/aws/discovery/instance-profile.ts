import { ListInstanceProfilesForRoleCommand } from '@aws-sdk/client-iam';
import type { NodeTemplateSpec } from '../../../model/api/node-template.ts';
import type { Gateway } from '../api/gateway.ts';
import { misconfigured } from '../api/template-error.ts';

/** A profile that the template names is not checked, so that a VPC with no route to IAM can still launch. */
export async function resolveInstanceProfile(
  gateway: Gateway,
  { role, instanceProfile }: NodeTemplateSpec,
): Promise<string> {
  if (instanceProfile) return instanceProfile;
  if (!role) throw misconfigured('role', 'either it or spec.instanceProfile is needed');
  const RoleName = role.slice(role.lastIndexOf('/') + 1);
  const response = await gateway.callIgnoring('NoSuchEntityException', 'iam:ListInstanceProfilesForRole', ({ iam }) =>
    iam.send(new ListInstanceProfilesForRoleCommand({ RoleName, MaxItems: 1000 })),
  );
  if (!response) throw misconfigured('role', `there is no IAM role ${RoleName}`);

  const names = (response.InstanceProfiles ?? [])
    .flatMap(({ InstanceProfileName }) => InstanceProfileName ?? [])
    .sort();
  // Karpenter and managed node groups create and delete profiles for a role. One named like the role is likeliest to
  // last.
  const name = names.includes(RoleName) ? RoleName : names[0];
  if (name) return name;
  throw misconfigured(
    'role',
    `role ${RoleName} is in no instance profile; create one for it, as Dovetail creates none`,
  );
}
