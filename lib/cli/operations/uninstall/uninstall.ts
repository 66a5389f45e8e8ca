import type { AnyObject, Operator } from '../../../controllers/ports/operator.ts';
import { doEach } from '../../../controllers/shared/concurrency.ts';
import { isAlive } from '../../../controllers/sweep/reaping.ts';
import { SECOND } from '../../../model/values/duration.ts';
import { turnSwitch } from '../pause.ts';
import type { Kept } from './installed.ts';
import type { Survey } from './inventory.ts';
import { isDefined, namesIn, readLaunchTemplates } from './leftovers.ts';
import { drainNodes, forgetNodes, type Run, terminateInstances } from './remove-nodes.ts';

const VANISH_WITHIN_MS = 30 * SECOND;
const POLL_MS = 500;

/** `dovetail uninstall -o json`. */
export interface Removal {
  dryRun: boolean;
  cluster?: string;
  account?: string;
  region?: string;
  removed: { kind: string; name: string }[];
  kept: Kept[];
  notes: string[];
}

export interface RunOptions extends Pick<Run, 'progress'> {
  force?: boolean;
  timeoutMs: number;
}

export function previewOf({ cluster, identity, remains, launchTemplates, installed, notes }: Survey): Removal {
  const ofKind = (kind: string, names: string[]): Removal['removed'] => names.map((name) => ({ kind, name }));
  const removed = [
    ...ofKind(
      'Instance',
      remains.instances.filter(isAlive).map(({ id }) => id),
    ),
    ...ofKind(
      'Node',
      remains.nodes.map(({ metadata }) => metadata.name),
    ),
    ...ofKind('NodeClaim', namesIn(remains.claims)),
    ...ofKind('Provisioner', namesIn(remains.provisioners)),
    ...ofKind(
      'LaunchTemplate',
      launchTemplates.map(({ name }) => name),
    ),
    ...installed.ours.map(({ kind, metadata }) => ({ kind, name: metadata.name })),
  ];
  return {
    dryRun: true,
    cluster,
    account: identity?.account,
    region: identity?.region,
    removed,
    kept: installed.kept,
    notes,
  };
}

/**
 * What costs money goes first, and the records by which to find it go last. So a run that is cut short at any point
 * leaves what the next one needs.
 */
export async function uninstall(operator: Operator, survey: Survey, options: RunOptions): Promise<Removal> {
  const { cluster, objects, clock } = operator;
  const { sides, installed } = survey;
  const { progress, force, timeoutMs } = options;
  const run = { operator, sides, progress, deadline: clock.now() + timeoutMs };
  if (
    sides.hasApiServer &&
    (await isDefined(operator, 'Settings')) &&
    namesIn(survey.remains.provisioners).length > 0
  ) {
    await turnSwitch(cluster, { to: 'pause', only: 'launch' });
  }
  if (!force) await drainNodes(run);
  await terminateInstances(run);
  await doEach(await readLaunchTemplates(sides), async ({ name }) => sides.cloud?.deleteLaunchTemplate(name));

  // Once the functions have lost their access, nothing puts back what is deleted after it.
  const isAccess = ({ kind }: AnyObject): boolean => /Role|Webhook/.test(kind);
  await doEach(installed.ours.filter(isAccess), objects.delete);
  await forgetNodes(run);
  await doEach(
    installed.ours.filter(({ kind }) => kind === 'CustomResourceDefinition'),
    objects.delete,
  );
  await doEach(
    installed.ours.filter((each) => !isAccess(each) && each.kind !== 'CustomResourceDefinition'),
    objects.delete,
  );

  const lingering = (await untilGone(run, installed.ours)).map(
    ({ kind, metadata }) =>
      `Kubernetes is still deleting ${kind} ${metadata.name}. \`kubectl describe\` shows what holds it.`,
  );
  return { ...previewOf(survey), dryRun: false, notes: [...survey.notes, ...lingering] };
}

/** Returns those that outlast the wait. */
async function untilGone({ operator: { objects, clock }, progress }: Run, deleted: AnyObject[]): Promise<AnyObject[]> {
  const deadline = clock.now() + VANISH_WITHIN_MS;
  for (let left = deleted; ; await clock.sleep(POLL_MS)) {
    left = (await Promise.all(left.map(objects.get))).flatMap((object) => object ?? []);
    if (left.length === 0 || clock.now() >= deadline) return left;
    progress('Waiting for Kubernetes to finish deleting.');
  }
}
