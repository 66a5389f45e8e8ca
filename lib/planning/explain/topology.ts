import { keyOf } from '../../model/objects/meta.ts';
import type { Cause } from '../../model/plan.ts';
import { LABEL } from '../../model/values/names.ts';
import { clashingPort, formatHostPort } from '../../scheduling/host-ports.ts';
import type { PodShape } from '../../scheduling/shapes.ts';
import { describeRule, type TopologyRule } from '../../scheduling/topology-rules.ts';
import { HostCounts } from '../offerings/host-counts.ts';
import { type NodeOffering, offeringLabel } from '../offerings/node-offering.ts';
import type { OfferingSet } from '../offerings/offering-set.ts';
import { roomIn } from '../placement/domains.ts';
import type { PlanDraft } from '../placement/draft.ts';
import type { NodeNeeds } from '../placement/needs.ts';
import { listOf } from './wording.ts';

const NEW_HOST = 'a new node';

const REMEDIES: Record<TopologyRule['kind'], string> = {
  spread: 'Make nodes possible in the other domains, or loosen the constraint.',
  affinity: 'Start such a pod where there is room for both, or make the affinity a preference.',
  antiAffinity: 'Allow more domains, or make the anti-affinity a preference.',
  othersAntiAffinity: "Allow more domains, or narrow that pod's anti-affinity.",
};

/** Names the DaemonSet that keeps a pod off all of these groups. */
export function daemonCause(shape: PodShape, offerings: readonly NodeOffering[]): Cause {
  const daemons = offerings[0]?.daemons.pods ?? [];
  for (const daemon of daemons) {
    const port = clashingPort(shape.hostPorts, daemon.shape.hostPorts);
    if (!port) continue;
    const message = `host port ${formatHostPort(port)} is taken on every node by DaemonSet ${keyOf(daemon.pod)}. Use another port, or keep the DaemonSet off these nodes.`;
    return { code: 'HostPortConflict', message };
  }
  const rivals = daemons.filter((daemon) => {
    const counts = new HostCounts();
    counts.add(daemon.shape, 1);
    return counts.roomFor(shape) === 0;
  });
  const names = listOf((rivals.length > 0 ? rivals : daemons).map(({ pod }) => keyOf(pod)));
  const message = `an anti-affinity or a spread on ${LABEL.hostname} keeps the pod apart from DaemonSet ${names}, which runs on every node. Narrow its selector.`;
  return { code: 'TopologyUnsatisfiable', message };
}

/** The parts of a set in which the pod's rules about other pods would let it onto a new node. */
export function allowedByTopology(draft: PlanDraft, needs: NodeNeeds, offerings: OfferingSet): OfferingSet[] {
  if (hostRuleAgainst(draft, needs, offerings.all)) return [];
  return offerings
    .byDomain(needs.domainKeys)
    .filter((cell) => roomIn(draft, needs, cell) > 0)
    .map((cell) => cell.offerings);
}

/** Names the rules about other pods that shut the pod out of these groups, with their counts. */
export function topologyCause(draft: PlanDraft, needs: NodeNeeds, offerings: readonly NodeOffering[]): Cause {
  const cause = (message: string): Cause => ({ code: 'TopologyUnsatisfiable', message });
  const hostRule = hostRuleAgainst(draft, needs, offerings);
  const unmet = [hostRule, ...needs.domainRules].find((rule) => rule && hasNoPartner(draft, rule));
  if (unmet) return cause(`${describeRule(unmet)} ${noPartner(unmet)}`);
  if (hostRule) {
    return cause(
      `${describeRule(hostRule)} needs a node that runs such a pod, and none has room for this one too. ${REMEDIES.affinity}`,
    );
  }
  const facts: string[] = [];
  let remedy = '';
  let left = offerings;
  for (const rule of needs.domainRules) {
    const domainOf = (offering: NodeOffering): string | undefined => offeringLabel(offering, rule.counter.key);
    const shut = [...new Set(left.map(domainOf))].filter((domain) => draft.topology.room(rule, domain) === 0).sort();
    if (shut.length === 0) continue;
    left = left.filter((offering) => !shut.includes(domainOf(offering)));
    const [first, ...others] = shut;
    const likewise =
      others.length > 0 ? ` (likewise ${listOf(others.map((domain) => domain ?? 'nodes without the label'))})` : '';
    const only = rule.kind === 'affinity' && first !== undefined ? listOf(draft.topology.occupied(rule.counter)) : '';
    facts.push(
      only ? `${describeRule(rule)} allows only ${only}` : `${draft.topology.explain(rule, first)}${likewise}`,
    );
    remedy = first === undefined ? `Give the provisioner the label ${rule.counter.key}.` : remedyFor(rule);
  }
  if (facts.length > 0) return cause(`${facts.join('; ')}. ${remedy}`);
  const rules = listOf(needs.shape.topologyRules.map(describeRule));
  return cause(`the DaemonSets of a new node would break ${rules}. Narrow its selector.`);
}

function remedyFor({ kind, counter }: TopologyRule): string {
  if (counter.claim) return 'An EBS volume serves one zone, so give each pod a claim of its own.';
  return kind === 'affinity' ? 'Let the pod have a node there, or make the affinity a preference.' : REMEDIES[kind];
}

function hasNoPartner({ topology }: PlanDraft, rule: TopologyRule): boolean {
  return rule.kind === 'affinity' && !rule.self && topology.occupied(rule.counter).length === 0;
}

function noPartner({ counter }: TopologyRule): string {
  const { namespaces } = counter.selector;
  const where = namespaces
    ? ` in ${namespaces.length > 0 ? `namespace ${listOf(namespaces)}` : 'any namespace that it selects'}`
    : '';
  return `finds no such pod${where}, running or planned. Get one placed first, or make the affinity a preference.`;
}

/** A new node is empty but for its DaemonSets, so only those can meet a hostname affinity. */
function hostRuleAgainst(
  draft: PlanDraft,
  { shape, hasHostAffinity }: NodeNeeds,
  offerings: readonly NodeOffering[],
): TopologyRule | undefined {
  if (!hasHostAffinity) return undefined;
  const daemons = [...new Set(offerings.map((offering) => offering.daemons))].flatMap(({ counted }) => counted);
  return shape.topologyRules.find(
    (rule) =>
      rule.counter.key === LABEL.hostname &&
      draft.topology.room(rule, NEW_HOST) === 0 &&
      !daemons.some((daemon) => daemon.shape.countedBy.includes(rule.counter)),
  );
}
