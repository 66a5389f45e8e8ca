import type { Store } from '../../../controllers/shared/documents.ts';
import { pendingPodsOf } from '../../../controllers/shared/pending-pods.ts';
import { storedPriorities } from '../../../controllers/shared/priorities.ts';
import { getSettings } from '../../../controllers/shared/settings.ts';
import { listAll, readSurroundings, UNFINISHED_PODS } from '../../../controllers/shared/snapshot.ts';
import { DEFAULT_SETTINGS, type SettingsSpec } from '../../../model/api/settings.ts';
import type { Catalog } from '../../../model/catalog/catalog.ts';
import type { Pod } from '../../../model/objects/pod.ts';
import { withClusterPause } from '../../../model/pause.ts';
import { isBound } from '../../../model/pods.ts';
import type { Snapshot } from '../../../model/snapshot.ts';
import { type Life, readLife } from '../health.ts';
import { catalogInUse } from '../prices.ts';

/** What the functions would decide on if they ran now, and whether they do run. */
export interface Scene {
  snapshot: Snapshot;
  catalog: Catalog;
  settings: SettingsSpec;
  functions: Life;
}

/** It only reads. `subject` joins the pods that want a node, even if the scheduler has not tried it. */
export async function readScene(store: Store, now: number, subject?: Pod): Promise<Scene> {
  const [surroundings, all, stored, catalog, priorities] = await Promise.all([
    readSurroundings(store),
    listAll(store, 'Pod', UNFINISHED_PODS),
    getSettings(store.cluster),
    catalogInUse(store),
    storedPriorities.read(store),
  ]);
  const { provisionable } = pendingPodsOf(all);
  const others = [...all.filter(isBound), ...provisionable].filter(
    ({ metadata }) => metadata.uid !== subject?.metadata.uid,
  );
  const snapshot = {
    ...surroundings,
    now,
    provisioners: withClusterPause(surroundings.provisioners, stored),
    pods: subject ? [...others, subject] : others,
    priorities: priorities?.good,
  };
  const functions = await readLife(store, { ...surroundings, provisionable }, now);
  return { snapshot, catalog, settings: stored?.spec ?? DEFAULT_SETTINGS, functions };
}
