import { ClusterError } from '../../../lib/controllers/ports/cluster.ts';
import type { Lease } from '../../../lib/model/objects/core.ts';
import { SECOND } from '../../../lib/model/values/duration.ts';
import { AwsError, ConnectionLost, internalError, throttled } from '../../../sandbox/aws/core/errors.ts';
import type { FunctionInstance } from '../../../sandbox/simulation.ts';
import { type Call, describeCall, type Trial } from '../run-context.ts';
import type { Line } from './links.ts';
import type { Spells } from './outages.ts';
import type { Fault, Weather } from './profile.ts';

const forever = (): Promise<never> => new Promise(() => undefined);

/** All that can go wrong with the external calls of one function instance. */
export class FaultyLine implements Line {
  readonly #trial: Trial;
  readonly #weather: Weather;
  readonly #spells: Spells;
  readonly #instance: FunctionInstance;
  #holdsLease = false;
  /** While the instance is frozen none of its calls starts or ends, the renewals of its Lease included. */
  #thaw?: Promise<void>;

  constructor(trial: Trial, weather: Weather, spells: Spells, instance: FunctionInstance) {
    this.#trial = trial;
    this.#weather = weather;
    this.#spells = spells;
    this.#instance = instance;
  }

  async send<T>(call: Call, proceed: () => Promise<T>): Promise<T> {
    const { dice } = this.#weather;
    await this.#hazards(call, 'crash before a call');
    const refusal = this.#refusalOf(call);
    if (refusal) throw refusal;
    if (call.isWrite && this.#strikes('request lands late', call, weightOf(call) / 2)) {
      this.#trial.after(dice.int(SECOND, 30 * SECOND), () => this.#arrive(call, proceed).catch(() => undefined));
      throw silence(call);
    }
    const reply = await this.#arrive(call, proceed).finally(() => this.#hazards(call, 'crash after a call'));
    if (this.#losesReply(call)) throw silence(call);
    return reply;
  }

  checkWatch(): void {
    if (this.#spells.holds('API server away')) throw new ClusterError('Unavailable', 'The watch cannot be resumed');
  }

  async #arrive<T>(call: Call, proceed: () => Promise<T>): Promise<T> {
    this.#trial.emit('call', call);
    const isOfLease = call.service === 'kubernetes' && call.kind === 'Lease' && call.isWrite;
    try {
      const reply = await proceed();
      if (isOfLease) this.#holdsLease = Boolean((reply as Lease).spec?.holderIdentity);
      return reply;
    } catch (error) {
      if (isOfLease) this.#holdsLease = false;
      this.#trial.emit('refusal', call, error);
      throw error;
    }
  }

  /** What may befall the instance on either side of a call. Undefined if it goes straight on. */
  #hazards(call: Call, crash: Fault): Promise<void> | undefined {
    if (this.#instance.killed.aborted || this.#trial.violation) return forever();
    if (this.#thaw) return this.#thaw;
    const { dice } = this.#weather;
    if (this.#strikes(crash, call, weightOf(call))) {
      this.#instance.crash();
      return forever();
    }
    if (this.#strikes(this.#holdsLease ? 'stalled Lease holder' : 'stalled function', call, weightOf(call))) {
      this.#thaw = this.#pause(dice.int(5 * SECOND, 75 * SECOND)).then(() => {
        this.#thaw = undefined;
      });
      return this.#thaw;
    }
    if (!this.#strikes('slow call', call)) return undefined;
    return this.#pause(dice.int(1, dice.pick(50, 500, 3 * SECOND))).then(() => this.#thaw);
  }

  async #pause(ms: number): Promise<void> {
    await this.#trial.simulation.clock.sleep(ms);
    if (this.#instance.killed.aborted) await forever();
  }

  /** Why a call fails without its service having acted. */
  #refusalOf(call: Call): Error | undefined {
    const { service, action } = call;
    if (service === 'kubernetes') {
      // The Kubernetes adapter turns a list that is cut short into this error, and is tested for that by itself.
      const isCutShort =
        action === 'list' && this.#weather.dice.chance(0.2) && this.#during('paged read cut short', call);
      const fails = isCutShort || this.#during('API server away', call) || this.#strikes('API server call fails', call);
      return fails ? silence(call) : undefined;
    }
    if (call.input.NextToken && this.#during('paged read cut short', call)) return internalError(service);
    if (service === 'ec2' && this.#during('EC2 throttles', call)) return throttled(service);
    if (service === 'eks' && this.#during('EKS denies the cluster', call)) {
      return new AwsError('ResourceNotFoundException', 'No cluster found for name: demo.', 404);
    }
    return this.#strikes('AWS call fails', call) ? internalError(service) : undefined;
  }

  #losesReply(call: Call): boolean {
    if (!call.isWrite) return false;
    if (call.service === 'ec2') return this.#strikes('EC2 reply lost', call);
    return call.service === 'kubernetes' && this.#strikes('API server reply lost', call);
  }

  #strikes(fault: Fault, call: Call, weight = 1): boolean {
    const strikes = this.#weather.strikes(fault, weight);
    if (strikes) this.#trial.fired(fault, describeCall(call));
    return strikes;
  }

  #during(spell: Parameters<Spells['holds']>[0], call: Call): boolean {
    const holds = this.#spells.holds(spell);
    if (holds) this.#trial.fired(spell, describeCall(call));
    return holds;
  }
}

/** Any call can be struck, but most are reads, and it is around writes that work is left half done. */
function weightOf(call: Call): number {
  if (!call.isWrite) return 0.4;
  if (call.service === 'ec2') return 12;
  return call.service === 'kubernetes' && call.kind !== 'Event' ? 2 : 1;
}

function silence({ service }: Call): Error {
  return service === 'kubernetes'
    ? new ClusterError('Unavailable', 'The API server did not answer')
    : new ConnectionLost();
}
