import type { Unreadable } from '../../../controllers/ports/cluster.ts';
import { plural } from '../../../model/values/text.ts';
import { describePause, pausesOf } from '../pause.ts';
import { type CheckResult, failed, passed, skipped, warning } from './check-result.ts';
import { type Facts, orUndefined } from './facts.ts';

/* Whether the user's own resources can buy a node, and buy it once. */

export function checkProvisioners({ provisioners, templates, settings }: Facts): CheckResult[] {
  const { items, unreadable } = provisioners();
  const known = new Set(
    [...templates().items.map(({ metadata }) => metadata), ...templates().unreadable].map(({ name }) => name),
  );
  const results = [
    ...unreadable.map((object) => unreadableResult('Provisioner', object)),
    ...items
      .filter(({ spec }) => !known.has(spec.nodeTemplate))
      .map(({ metadata, spec }) =>
        failed(
          `${metadata.name} names NodeTemplate ${spec.nodeTemplate}, which does not exist.`,
          'Create the template, or change spec.nodeTemplate.',
        ),
      ),
    ...pausesOf(settings(), items).map((pause) => warning(describePause(pause), 'Resume once its cause is over.')),
  ];
  if (items.length + unreadable.length === 0) {
    results.push(warning('There is none, so no node is bought.', 'Create one, as in docs/install.md.'));
  }
  return results.length > 0 ? results : [passed(`${plural(items.length, 'provisioner')}, with nothing paused.`)];
}

export function checkTemplates({ templates, resolutions }: Facts): CheckResult[] {
  const results = [
    ...templates().unreadable.map((object) => unreadableResult('NodeTemplate', object)),
    ...resolutions().flatMap(({ template, instanceProfile, problem }) => {
      if (problem)
        return failed(
          `${template}: ${problem}`,
          `Correct it with \`kubectl edit nodetemplate ${template}\`, or create and tag what it selects.`,
        );
      return instanceProfile ? [] : skipped(`${template} has not been looked up, and cannot be from here.`);
    }),
  ];
  if (results.length > 0) return results;
  if (resolutions().length === 0) return [skipped('There is none.')];
  return [passed(`${plural(resolutions().length, 'template')}, each with subnets, security groups and images.`)];
}

export function checkKarpenter({ karpenter, provisioners, settings }: Facts): CheckResult[] {
  const { controllers, pools } = karpenter();
  if (pools.length === 0) {
    return [
      passed(
        controllers.length > 0
          ? `${controllers.join(', ')} has no NodePool, so it buys nothing.`
          : 'None runs alongside.',
      ),
    ];
  }
  const results = (orUndefined(provisioners)?.items ?? [])
    .map(({ metadata }) => metadata.name)
    .filter((name) => pools.includes(name))
    .map((name) =>
      failed(
        `A NodePool and a provisioner are both named ${name}, so Karpenter counts Dovetail's nodes against its limits.`,
        'Give the provisioner another name, or delete the NodePool.',
      ),
    );
  const theirs = `Karpenter has ${plural(pools.length, 'NodePool')}`;
  const isSharing = orUndefined(settings)?.spec.coexistence === 'Karpenter';
  const share = 'Set `coexistence: Karpenter` in the Settings named default, or delete the NodePools.';
  if (!isSharing && controllers.length > 0) {
    results.push(failed(`${theirs} and runs as ${controllers.join(', ')}, so both may buy for the same pod.`, share));
  } else if (controllers.length === 0) {
    // Its controller may run outside the cluster, as in EKS Auto Mode.
    results.push(
      isSharing
        ? warning(
            `${theirs}, and pods are left to it, but no controller of its own is found.`,
            'If it is gone, delete the NodePools.',
          )
        : warning(
            `${theirs}, but no controller is found. If one runs elsewhere, both may buy for the same pod.`,
            share,
          ),
    );
  }
  return results.length > 0 ? results : [passed(`${theirs}, and Dovetail leaves it the pods that they can serve.`)];
}

function unreadableResult(kind: string, { name, problem }: Unreadable): CheckResult {
  return failed(
    `${name} cannot be read, so it is ignored: ${problem}`,
    `Correct it with \`kubectl edit ${kind.toLowerCase()} ${name}\`.`,
  );
}
