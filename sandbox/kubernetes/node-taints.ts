/** The taint keys for a Node whose Ready condition is False, and Unknown. */
export const NOT_READY = 'node.kubernetes.io/not-ready';
export const UNREACHABLE = 'node.kubernetes.io/unreachable';

export const NOT_READY_TAINT = { key: NOT_READY, effect: 'NoSchedule' } as const;
