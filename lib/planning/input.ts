import type { SettingsSpec } from '../model/api/settings.ts';
import type { Catalog } from '../model/catalog/catalog.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { withReplacementPods } from './cluster/assignments.ts';
import { type ClusterNode, clusterNodesOf } from './cluster/nodes.ts';

export interface PlanningInput {
  snapshot: Snapshot;
  catalog: Catalog;
  settings: SettingsSpec;
  nodes: readonly ClusterNode[];
}

export function planningInput(stored: Snapshot, catalog: Catalog, settings: SettingsSpec): PlanningInput {
  const snapshot = { ...stored, claims: withReplacementPods(stored.claims, stored.pods) };
  return { snapshot, catalog, settings, nodes: clusterNodesOf(snapshot, catalog, settings) };
}
