import type { NodeClaim } from '../../model/api/node-claim.ts';
import type { NodeTemplate } from '../../model/api/node-template.ts';
import type { Catalog } from '../../model/catalog/catalog.ts';
import { conditionOf, type Labels } from '../../model/objects/meta.ts';
import { allows, labelValue, meetsAll } from '../../model/requirements.ts';
import { LABEL } from '../../model/values/names.ts';
import { standardKey } from '../../scheduling/place.ts';
import type { ClusterNode } from '../cluster/nodes.ts';
import { type ResolvedProvisioner, typeLabels } from '../offerings/node-offering.ts';
import { labelSourceOf } from '../offerings/resolve-provisioner.ts';
import { fingerprintsOf, SECURITY_GROUPS } from './fingerprints.ts';

/** Tells how a node differs from what its provisioner would launch now. What is not known is never a difference. */
export function driftDetector(
  pool: ResolvedProvisioner,
  template: NodeTemplate | undefined,
  catalog: Catalog,
): (member: ClusterNode) => string | undefined {
  const types = new Map(catalog.instanceTypes.map((type) => [type.name, type]));
  const wanted = template && fingerprintsOf(pool, template);
  const resolved = template && isCurrent(template) ? template.status : undefined;
  const isCustom = new Map(pool.requirements.map(({ key }) => [key, labelSourceOf(key, catalog) === 'custom']));
  const fixed = new Set(Object.keys(pool.spec.labels).map(standardKey));

  const byRequirements = (labels: Labels): string | undefined => {
    for (const requirement of pool.requirements) {
      const { key, operator, values = [] } = requirement;
      const value = labelValue(labels, key);
      // `spec.labels` count by their fingerprint, so that a label that someone took off a node does not replace it.
      if (fixed.has(key) || allows(requirement, value) || (value === undefined && !isCustom.get(key))) continue;
      const rule = `${key} ${operator}${values.length > 0 ? ` [${values.join(', ')}]` : ''}`;
      return `It has ${value === undefined ? `no label ${key}` : `${key}=${value}`}, and its provisioner requires ${rule}.`;
    }
    return undefined;
  };

  const bySettings = ({ spec: { fingerprints } }: NodeClaim): string | undefined => {
    if (!fingerprints || !wanted) return undefined;
    const keys = [...new Set([...Object.keys(wanted), ...Object.keys(fingerprints)])];
    const changed = keys.filter((key) => key !== SECURITY_GROUPS && wanted[key] !== fingerprints[key]);
    return changed.length > 0 ? `Changed since its launch: ${changed.join(', ')}.` : undefined;
  };

  const byAccount = ({ spec, status: { instance } }: NodeClaim): string | undefined => {
    const { amis, subnets, securityGroups } = resolved ?? {};
    const type = types.get(instance?.instanceType ?? '');
    const image = type && amis?.find(({ requirements }) => meetsAll(requirements, typeLabels(type)));
    if (instance?.imageID && image && image.id !== instance.imageID) {
      return `It runs image ${instance.imageID}, and its template now selects ${image.id}.`;
    }
    if (instance?.subnetID && subnets?.length && !subnets.some(({ id }) => id === instance.subnetID)) {
      return `Its subnet ${instance.subnetID} is no longer selected.`;
    }
    // What was asked for counts, not what the instance has: a tool that adds a group would have it replaced for ever.
    const launchedWith = spec.fingerprints?.[SECURITY_GROUPS];
    if (launchedWith && securityGroups?.length && launchedWith !== wanted?.[SECURITY_GROUPS]) {
      return `Its template now selects other security groups: ${securityGroups.map(({ id }) => id).join(', ')}.`;
    }
    return undefined;
  };

  return ({ claim, labels: own }) => {
    // A label that something puts on every new Node would have each replaced in turn, so a claim's own record counts.
    const launched: Labels = {
      ...(claim?.spec.fingerprints ? { [LABEL.capacityType]: claim.spec.capacityType } : own),
      ...claim?.spec.labels,
      ...claim?.status.instance?.labels,
    };
    const type = types.get(launched[LABEL.instanceType] ?? '');
    const labels = { ...(type && typeLabels(type)), ...launched };
    return (claim && bySettings(claim)) ?? byRequirements(labels) ?? (claim && byAccount(claim));
  };
}

/** Whether a template's status describes its present spec. */
function isCurrent(template: NodeTemplate): boolean {
  const ready = conditionOf(template, 'Ready');
  return ready?.status === 'True' && ready.observedGeneration === template.metadata.generation;
}
