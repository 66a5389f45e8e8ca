import { timestamp } from '../../model/values/duration.ts';
import { NAMESPACE } from '../../model/values/names.ts';
import type { AnyObject } from '../ports/operator.ts';
import { probePodName } from './probes.ts';

/** An Event of the kind that sets off the webhook. */
export function probeEvent(id: string, now: number): AnyObject {
  const name = probePodName(id);
  return {
    apiVersion: 'events.k8s.io/v1',
    kind: 'Event',
    metadata: { name, namespace: NAMESPACE },
    eventTime: timestamp(now).replace('Z', '000Z'),
    type: 'Normal',
    action: 'Probing',
    reason: 'FailedScheduling',
    note: "Checks that the API server reaches Dovetail's webhook.",
    regarding: { kind: 'Pod', namespace: NAMESPACE, name },
    reportingController: 'dovetail.sh/probe',
    reportingInstance: 'cli',
  };
}
