import { isDeepStrictEqual } from 'node:util';
import { amiFamilyOf, type NodeTemplate } from '../../../model/api/node-template.ts';
import type { Provisioner } from '../../../model/api/provisioner.ts';
import { provisionerOf } from '../../../model/karpenter/node-pool.ts';
import { allows } from '../../../model/requirements.ts';
import { LABEL } from '../../../model/values/names.ts';
import type { Findings } from '../manifests/diagnostics.ts';
import { groupOf, type Manifest } from '../manifests/manifests.ts';
import { suggestion } from '../manifests/spelling.ts';
import {
  type ClassReader,
  forBottlerocket,
  inlineProviderOf,
  readAwsNodeTemplate,
  readBetaNodeClass,
  readV1NodeClass,
} from './node-classes.ts';
import { type Remark, Remarks } from './notes.ts';
import { type Pool, type PoolReader, readAlphaProvisioner, readBetaNodePool, readV1NodePool } from './pools.ts';

interface Converted<T> {
  manifest: Manifest;
  object: T;
}

export interface Conversion {
  provisioners: Converted<Provisioner>[];
  nodeTemplates: Converted<NodeTemplate>[];
  /** Fields that the results lack. */
  omissions: Remark[];
  /** Objects that have no result. */
  refusals: Remark[];
}

const POOL_READERS = new Map<string, PoolReader>([
  ['karpenter.sh/v1 NodePool', readV1NodePool],
  ['karpenter.sh/v1beta1 NodePool', readBetaNodePool],
  ['karpenter.sh/v1alpha5 Provisioner', readAlphaProvisioner],
]);

const CLASS_READERS = new Map<string, ClassReader>([
  ['karpenter.k8s.aws/v1 EC2NodeClass', readV1NodeClass],
  ['karpenter.k8s.aws/v1beta1 EC2NodeClass', readBetaNodeClass],
  ['karpenter.k8s.aws/v1alpha1 AWSNodeTemplate', readAwsNodeTemplate],
]);

const GROUPS = ['karpenter.sh', 'karpenter.k8s.aws'];
const RECORDS_OF_LAUNCHES = ['NodeClaim', 'Machine'];
const KUBELET_ANNOTATION = 'compatibility.karpenter.sh/v1beta1-kubelet-conversion';

/**
 * Karpenter's resources among `manifests`, as Dovetail's. `standIn` makes a template for the kubelet settings of an old
 * pool whose own is not in the input; without it they are not carried over.
 */
export function convertKarpenter(
  manifests: readonly Manifest[],
  findings: Findings,
  standIn?: (name: string) => NodeTemplate,
): Conversion {
  const remarks = new Remarks();
  const pools: Pool[] = [];
  const nodeTemplates: Converted<NodeTemplate>[] = [];
  const readClass = (manifest: Manifest | undefined, read: ClassReader): void => {
    const object = manifest && read(manifest, findings, remarks);
    if (object) nodeTemplates.push({ manifest, object });
  };
  for (const manifest of manifests.filter(({ apiVersion }) => GROUPS.includes(groupOf(apiVersion)))) {
    const type = `${manifest.apiVersion} ${manifest.kind}`;
    const [poolReader, classReader] = [POOL_READERS.get(type), CLASS_READERS.get(type)];
    const pool = poolReader?.(manifest, findings, remarks);
    if (pool) pools.push(pool);
    if (poolReader === readAlphaProvisioner) readClass(inlineProviderOf(manifest), readAwsNodeTemplate);
    if (classReader) readClass(manifest, classReader);
    if (!poolReader && !classReader) remarkOnUnknown(manifest, remarks);
  }

  const refusedClasses = new Set(remarks.refusals.map(({ manifest }) => manifest.name));
  const accepted = pools.filter((pool) => isAccepted(pool, refusedClasses, remarks));
  const provisioners = accepted.map((pool) => {
    remarkOnPool(pool, remarks);
    const object = provisionerOf(pool.nodePool);
    object.spec.nodeTemplate = moveKubelet(pool, accepted, nodeTemplates, remarks, standIn);
    return { manifest: pool.manifest, object };
  });
  return { provisioners, nodeTemplates, omissions: remarks.omissions, refusals: remarks.refusals };
}

const classNameOf = ({ nodePool }: Pool): string => nodePool.spec.template.spec.nodeClassRef.name;

function remarkOnUnknown(manifest: Manifest, remarks: Remarks): void {
  const { apiVersion, kind } = manifest;
  if (RECORDS_OF_LAUNCHES.includes(kind)) return;
  if (kind === 'NodeOverlay') {
    remarks.omit(manifest, [], 'write its prices as priceAdjustments in Settings');
    return;
  }
  const near = suggestion(`${apiVersion} ${kind}`, [...POOL_READERS.keys(), ...CLASS_READERS.keys()]);
  remarks.refuse(manifest, ['apiVersion'], `${apiVersion} ${kind} is not a resource that Dovetail converts${near}`);
}

function isAccepted(pool: Pool, refusedClasses: ReadonlySet<string | undefined>, remarks: Remarks): boolean {
  const { manifest, nodePool, requirementsPath } = pool;
  const { requirements } = nodePool.spec.template.spec;
  const index = requirements.findIndex((each) => each.key.endsWith(LABEL.os) && !allows(each, 'linux'));
  if (index >= 0) remarks.refuse(manifest, [...requirementsPath, index], 'Windows nodes are not supported');
  else if (refusedClasses.has(classNameOf(pool)))
    remarks.refuse(manifest, [], `its node class ${classNameOf(pool)} is refused`);
  else return true;
  return false;
}

/** Settings that parse, but that Dovetail does not act on. */
function remarkOnPool({ manifest, nodePool: { metadata, spec }, requirementsPath }: Pool, remarks: Remarks): void {
  if (spec.disruption.consolidationPolicy === 'Balanced') {
    remarks.omit(manifest, ['spec', 'disruption', 'consolidationPolicy'], 'Balanced becomes WhenEmptyOrUnderutilized');
  }
  for (const [index, { key, operator, values }] of spec.template.spec.requirements.entries()) {
    if (key === LABEL.capacityType && operator === 'In' && values?.includes('reserved')) {
      remarks.omit(manifest, [...requirementsPath, index], 'Dovetail does not launch the capacity type reserved');
    }
  }
  if (metadata.annotations?.[KUBELET_ANNOTATION]) {
    remarks.omit(
      manifest,
      ['metadata', 'annotations', KUBELET_ANNOTATION],
      "move these settings to the template's kubelet",
    );
  }
}

/**
 * Puts an old pool's kubelet settings into its template, or into a copy if the pools that share the template disagree.
 * Returns the name of the template that the pool then uses.
 */
function moveKubelet(
  pool: Pool,
  pools: readonly Pool[],
  templates: Converted<NodeTemplate>[],
  remarks: Remarks,
  standIn?: (name: string) => NodeTemplate,
): string {
  const { manifest, kubelet } = pool;
  const className = classNameOf(pool);
  if (!kubelet || Object.keys(kubelet.settings).length === 0) return className;
  const given = templates.findLast(({ object }) => object.metadata.name === className)?.object;
  const isBottlerocket = given && amiFamilyOf(given.spec) === 'Bottlerocket';
  const settings = isBottlerocket
    ? forBottlerocket(kubelet.settings, manifest, kubelet.path, remarks)
    : kubelet.settings;
  const sharers = pools.filter((other) => classNameOf(other) === className);
  if (given && sharers.every((other) => isDeepStrictEqual(other.kubelet?.settings, kubelet.settings))) {
    given.spec.kubelet = settings;
    return className;
  }
  const base = given ?? standIn?.(className);
  if (!base) {
    remarks.omit(manifest, kubelet.path, `these settings belong in template ${className}, which is not in the input`);
    return className;
  }
  const name = `${className}-${pool.nodePool.metadata.name}`;
  templates.push({
    manifest,
    object: { metadata: { ...base.metadata, name }, spec: { ...base.spec, kubelet: settings } },
  });
  return name;
}
