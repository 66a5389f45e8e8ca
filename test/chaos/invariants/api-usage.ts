import { describeCall, type Trial } from '../run-context.ts';

const OUR_MISTAKES =
  /^(Forbidden|Invalid|UnauthorizedOperation|AccessDenied.*|IdempotentParameterMismatch|UnknownParameter)$/;

/** Far more than any seed needs. A loop that never sleeps would otherwise stop the clock for ever. */
const MOST_CALLS = 200_000;

/** The attempt counts, even if IAM or RBAC would have stopped it. */
export function watchManners(trial: Trial): void {
  let calls = 0;
  trial.on('call', (call) => {
    if (++calls === MOST_CALLS) trial.violated('the queues go quiet', `${describeCall(call)} is call number ${calls}`);
    if (!call.isWrite) return;
    const targets = call.service === 'kubernetes' ? [call.ref?.name] : [call.input.InstanceIds, call.input.Resources];
    const target = targets.flat().find((name) => trial.foreign.has(String(name)));
    if (target) trial.violated('nothing foreign touched', `${describeCall(call)}, and ${target} is not ours`);
  });
  trial.on('refusal', (call, error) => {
    const { kind, code = kind, message } = error as { kind?: string; code?: string; message: string };
    if (code === undefined || OUR_MISTAKES.test(code)) {
      trial.violated('no error of our own making', `${describeCall(call)} was refused: ${message}`);
    }
  });
}

/** Workflows log what they catch, so a bug that a retry gets past shows only here. */
export function checkLog(trial: Trial): void {
  for (const line of trial.simulation.recording.complaints()) {
    const text = String(line.fields.cause ?? line.fields.error ?? line.fields.problem);
    if (
      line.function === 'kubelet' ||
      /TypeError|RangeError|Cannot read prop|is not (a function|iterable)/.test(text)
    ) {
      trial.violated('no error of our own making', `${line.function} logged "${line.message}": ${text}`);
    }
  }
}
