import { EventEmitter } from 'node:events';
import type { Cluster, Query, Ref } from '../../lib/controllers/ports/cluster.ts';
import type { Kind } from '../../lib/model/kinds.ts';
import type { ServiceName } from '../../sandbox/aws/core/errors.ts';
import type { FunctionEnvironment, Simulation } from '../../sandbox/simulation.ts';
import type { Fault } from './faults/profile.ts';
import type { Invariant } from './invariants/names.ts';
import { type ChaosScenario, START } from './scenario/generate.ts';

/** One external call of the function `by`. */
export type ExternalCall = { by: string; isWrite: boolean } & (
  | { service: 'kubernetes'; action: keyof Cluster; kind: Kind; ref?: Ref & { uid?: string }; query?: Query }
  | { service: ServiceName; action: string; input: Readonly<Record<string, unknown>> }
);

/** The function instance that made a call, and when. A request that lands late arrives after that. */
export interface Sender {
  environment: FunctionEnvironment;
  sentAt: number;
}

export interface Violation {
  invariant: Invariant;
  detail: string;
}

interface RunEvents {
  /** A call has reached its service, which has yet to act. */
  call: [ExternalCall, Sender];
  /** The service itself turned a call down. */
  refusal: [ExternalCall, unknown];
  /** A line for the story. */
  line: [who: string, text: string];
}

/** One seed's run: what was done to the world, which the functions cannot see and the invariants judge by. */
export class RunContext extends EventEmitter<RunEvents> {
  readonly scenario: ChaosScenario;
  readonly simulation: Simulation;
  readonly faults: Partial<Record<Fault, number>> = {};
  /** What users and AWS did, and what came of it, by name. */
  readonly events: Record<string, number> = {};
  /** The instances and Nodes that are somebody else's, by id and by name. */
  readonly foreign = new Set<string>();
  /** The instances, claims and provisioners that a user or AWS has given a reason to go, by id and by name. */
  readonly removable = new Set<string>();
  /** The instances whose claim has vanished at some time. */
  readonly unclaimed = new Set<string | undefined>();
  /** The provisioners whose nodes a user has given a reason to drift. */
  readonly drifted = new Set<string>();
  /** How often users, AWS or faults have changed the demand, or taken a node away. */
  upsets = 0;
  /** The first one. Whatever follows it may be a mere consequence. */
  violation?: Violation;

  constructor(scenario: ChaosScenario, simulation: Simulation) {
    super();
    this.scenario = scenario;
    this.simulation = simulation;
  }

  recordFault(fault: Fault, detail: string): void {
    this.faults[fault] = (this.faults[fault] ?? 0) + 1;
    this.emit('line', 'FAULT', `${fault}: ${detail}`);
  }

  recordEvent(what: string, detail: string): void {
    this.events[what] = (this.events[what] ?? 0) + 1;
    this.emit('line', 'world', `${what}: ${detail}`);
  }

  recordViolation(invariant: Invariant, detail: string): void {
    this.violation ??= { invariant, detail };
    this.emit('line', 'BROKEN', `${invariant}: ${detail}`);
  }

  elapsedMs(): number {
    return this.simulation.clock.now() - START;
  }

  after(delayMs: number, work: () => unknown): void {
    void this.simulation.clock.sleep(delayMs).then(work);
  }

  /** Lets time pass until `done` holds or an invariant is broken. Returns false if `ms` ran out first. */
  advance(ms: number, done: () => boolean = () => false): Promise<boolean> {
    return this.simulation.clock.run(ms, () => this.violation !== undefined || done());
  }
}

export function describeCall(call: ExternalCall): string {
  const what = call.service === 'kubernetes' ? `${call.kind} ${call.ref?.name ?? ''}` : (call.input.InstanceIds ?? '');
  return `${call.by} ${call.action} ${what}`.trim();
}
