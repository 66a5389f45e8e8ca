import { DEFAULT_SETTINGS } from '../../model/api/settings.ts';
import { isDeleting } from '../../model/objects/meta.ts';
import type { Pod } from '../../model/objects/pod.ts';
import { withClusterPause } from '../../model/pause.ts';
import { MoveValidator } from '../../planning/disruption/validation.ts';
import { planningInput } from '../../planning/input.ts';
import type { Listing, LiveListing, Unreadable } from '../ports/cluster.ts';
import type { Context } from '../ports/index.ts';
import type { Basis } from '../provisioning/commit.ts';
import { describeOwnCluster, readForPlanning } from '../provisioning/prepare.ts';
import { loadCatalog } from '../shared/catalog.ts';
import { doEach } from '../shared/concurrency.ts';
import { loadPriorities } from '../shared/priorities.ts';
import { getSettings } from '../shared/settings.ts';
import { readable, UNFINISHED_PODS } from '../shared/snapshot.ts';

export interface Reading extends Basis {
  checks: MoveValidator;
  /** The pods of moving nodes that are missing from the snapshot, by node. */
  unreadable: ReadonlyMap<string, Unreadable[]>;
}

/** Reads the whole cluster as often as a pass needs it, and lists its pods only once. */
export class View {
  readonly #context: Context;
  #pods?: LiveListing<Pod>;

  constructor(context: Context) {
    this.#context = context;
  }

  /** The slow part of a first reading, which needs no Lease. */
  async open(): Promise<LiveListing<Pod>> {
    this.#pods ??= await this.#context.cluster.follow('Pod', UNFINISHED_PODS);
    return this.#pods;
  }

  /** Only for the holder of the Lease. A watch may lag, so the pods of moving nodes are asked for afresh. */
  async read(): Promise<Reading> {
    const context = this.#context;
    const [watched, catalog, eks] = await Promise.all([this.open(), loadCatalog(context), describeOwnCluster(context)]);
    const [surroundings, priorities, stored] = await Promise.all([
      readForPlanning(context, eks),
      loadPriorities(context),
      getSettings(context.cluster),
    ]);
    const moving = surroundings.claims.filter((claim) => claim.status.move && !isDeleting(claim));
    const fresh = new Map<string, Listing<Pod>>();
    await doEach(
      moving.flatMap(({ status }) => status.nodeName ?? []),
      async (name) => fresh.set(name, await listPodsOn(context, name)),
    );
    const others = readable(context.log, 'Pod', watched.current()).filter(
      ({ spec }) => !fresh.has(spec.nodeName ?? ''),
    );
    const snapshot = {
      ...surroundings,
      provisioners: withClusterPause(surroundings.provisioners, stored),
      now: context.clock.now(),
      pods: others.concat([...fresh.values()].flatMap(({ items }) => items)),
      priorities: priorities.text,
    };
    const unreadable = new Map([...fresh].map(([name, listing]) => [name, listing.unreadable]));
    const settings = stored?.spec ?? DEFAULT_SETTINGS;
    return {
      snapshot,
      catalog,
      eks,
      settings,
      unreadable,
      checks: new MoveValidator(planningInput(snapshot, catalog, settings)),
    };
  }

  close(): void {
    this.#pods?.close();
  }
}

export function listPodsOn({ cluster }: Context, nodeName: string): Promise<Listing<Pod>> {
  return cluster.list('Pod', { fieldSelector: `spec.nodeName=${nodeName},${UNFINISHED_PODS.fieldSelector}` });
}
