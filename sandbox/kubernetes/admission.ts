import type { Ref } from '../../lib/controllers/ports/cluster.ts';
import { apiGroupOf, KINDS, type Kind, type ObjectOf } from '../../lib/model/kinds.ts';
import type { Event } from '../../lib/model/objects/core.ts';

/** A write that is about to be stored. */
export interface PendingWrite {
  operation: 'CREATE' | 'UPDATE' | 'DELETE';
  kind: Kind;
  subResource?: 'status' | 'eviction' | 'binding';
  ref: Ref;
  object?: ObjectOf<Kind>;
  oldObject?: ObjectOf<Kind>;
}

/** The `request` of an AdmissionReview. */
export interface AdmissionRequest extends Ref, Pick<PendingWrite, 'operation' | 'subResource'> {
  uid: string;
  kind: { group: string; version: string; kind: string };
  resource: { group: string; version: string; resource: string };
  object: object | null;
  oldObject: object | null;
  dryRun: false;
}

export function admissionRequest(uid: string, write: PendingWrite): AdmissionRequest {
  const { operation, kind, subResource, ref, object, oldObject } = write;
  const isFromScheduler = kind === 'Event' && (object as Event | undefined)?.source?.component === 'default-scheduler';
  const group = isFromScheduler ? 'events.k8s.io' : apiGroupOf(KINDS[kind].apiVersion);
  const typed = (body: object | undefined): object | null =>
    body ? { apiVersion: group ? `${group}/v1` : 'v1', kind, ...body } : null;
  return {
    uid,
    kind: { group, version: 'v1', kind },
    resource: { group, version: 'v1', resource: KINDS[kind].plural },
    subResource,
    name: ref.name,
    namespace: KINDS[kind].namespaced ? (ref.namespace ?? 'default') : undefined,
    operation,
    object: typed(isFromScheduler ? inEventsApi(object as Event) : object),
    oldObject: typed(oldObject),
    dryRun: false,
  };
}

/** kube-scheduler writes through the newer Events API, which has other names for the same fields. */
function inEventsApi({ metadata, type, reason, message, involvedObject, source }: Event): object {
  return { metadata, type, reason, note: message, regarding: involvedObject, reportingController: source?.component };
}
