type Write = (message: string, fields?: Record<string, unknown>) => void;

/** Messages are fixed; whatever varies goes in the fields. */
export interface Log {
  debug: Write;
  info: Write;
  warn: Write;
  error: Write;
}

/** Every metric and its unit. Each has the dimension `Cluster`. Each costs money, so they are few. */
export const METRICS = {
  SweepsCompleted: 'Count',
  PendingPods: 'Count',
  OldestPendingPodSeconds: 'Seconds',
  UnschedulablePods: 'Count',
  PendingToLaunchSeconds: 'Seconds',
  PendingToReadySeconds: 'Seconds',
  Launches: 'Count',
  Terminations: 'Count',
  SavingsPerHour: 'NoUnit',
  MovesCalledOff: 'Count',
  Ec2Errors: 'Count',
  Nodes: 'Count',
  CostPerHour: 'NoUnit',
  LimitUsePercent: 'Percent',
  BlockedDrains: 'Count',
  StuckNodes: 'Count',
  OpenBreakers: 'Count',
  PriorityConfigUpdates: 'Count',
} as const;

export type MetricName = keyof typeof METRICS;

export interface Metrics {
  /** With a `reason`, the value has the dimension `Reason` too. Reasons come from small fixed sets. */
  record(name: MetricName, value: number, reason?: string): void;
}
