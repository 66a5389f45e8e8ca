import { conditionOf } from './objects/meta.ts';
import type { Container, ContainerStatus, Pod } from './objects/pod.ts';
import { MIB, parseQuantity } from './values/quantity.ts';
import { maxResources, type ResourceList, type Resources, sumResources } from './values/resources.ts';

/*
 * Kubernetes adds fractions up and rounds once, so two containers of 0.1Gi take a byte less than twice one of them.
 * All amounts in this file are therefore in thousandths until the last step.
 */

type Sized = Pick<Pod, 'spec' | 'status'>;

const ASSUMED_FOR_SCORING: Resources = { cpu: 100, memory: 200 * MIB * 1000 };

/** What a pod takes from its node, `pods: 1` included, as kube-scheduler 1.34 counts it. */
export function podRequests(pod: Sized): Resources {
  return requestsOf(pod);
}

/** As `podRequests`, but a container that names no CPU or memory counts as 100m or 200Mi. For scoring only. */
export function scoringRequests(pod: Sized): Resources {
  return requestsOf(pod, ASSUMED_FOR_SCORING);
}

function requestsOf(pod: Sized, assumed?: Resources): Resources {
  const { resources, overhead } = pod.spec;
  let total = containersPeak(pod, assumed);
  // The API server fills a missing pod-level request from the containers' requests, or else from the limit.
  if (resources) total = { ...podLevel(resources.limits), ...total, ...podLevel(resources.requests) };
  if (overhead) total = sumResources([total, thousandths(overhead)]);
  const rounded: Record<string, number> = {};
  for (const name in total) rounded[name] = Math.ceil((total[name] ?? 0) / (name === 'cpu' ? 1 : 1000));
  rounded.pods = 1;
  return rounded;
}

/** The most that the containers need at one time. An init container runs beside the sidecars listed before it. */
function containersPeak(pod: Sized, assumed: Resources | undefined): Resources {
  const { containers, initContainers } = pod.spec;
  const filled = (requests: Resources): Resources => (assumed ? { ...assumed, ...requests } : requests);
  const running = containers.map((container) => filled(whileResizing(container, pod)));
  if (!initContainers) return (running.length === 1 && running[0]) || sumResources(running);
  const sidecars: Resources[] = [];
  const phases: Resources[] = [];
  for (const container of initContainers) {
    if (container.restartPolicy === 'Always') sidecars.push(filled(whileResizing(container, pod)));
    else phases.push(sumResources([...sidecars, filled(declared(container))]));
  }
  return maxResources([sumResources([...running, ...sidecars]), ...phases]);
}

/** A template has not been through the API server, which fills a missing request from the limit. */
function declared({ resources }: Container): Resources {
  return thousandths(resources?.limits ? { ...resources.limits, ...resources.requests } : resources?.requests);
}

/** A container that is resized in place holds the larger of its old and new size, unless the new one is infeasible. */
function whileResizing(container: Container, pod: Sized): Resources {
  const status = statusOfContainer(container, pod);
  if (!status?.resources) return declared(container);
  const held = [thousandths(status.resources.requests), thousandths(status.allocatedResources)];
  return maxResources(isResizeInfeasible(pod) ? held : [declared(container), ...held]);
}

export function statusOfContainer(container: Container, { status }: Sized): ContainerStatus | undefined {
  const isOwn = ({ name }: ContainerStatus): boolean => name === container.name;
  return status?.containerStatuses?.find(isOwn) ?? status?.initContainerStatuses?.find(isOwn);
}

export function isResizeInfeasible(pod: Sized): boolean {
  return conditionOf(pod, 'PodResizePending')?.reason === 'Infeasible';
}

function podLevel(list: ResourceList | undefined): Resources {
  const supported = (name: string): boolean => name === 'cpu' || name === 'memory' || name.startsWith('hugepages-');
  return Object.fromEntries(Object.entries(thousandths(list)).filter(([name]) => supported(name)));
}

function thousandths(list: ResourceList | undefined): Resources {
  const amounts: Record<string, number> = {};
  for (const name in list) amounts[name] = parseQuantity(list[name] ?? 0, 3);
  return amounts;
}
