import { Metrics as MetricsBuffer } from '@aws-lambda-powertools/metrics';
import { METRICS, type MetricName, type Metrics } from '../../controllers/ports/telemetry.ts';
import { getOrCreate } from '../../model/values/collections.ts';

/** Metrics in CloudWatch's embedded format: log lines, which cost no API call. */
export class EmbeddedMetrics implements Metrics {
  readonly #cluster: string;
  /** One line can hold only one value of a dimension, so each reason has its own buffer. */
  readonly #byReason = new Map<string | undefined, MetricsBuffer>();

  constructor(cluster: string) {
    this.#cluster = cluster;
  }

  record(name: MetricName, value: number, reason?: string): void {
    // JSON would turn it into null, and CloudWatch would then drop the line with every metric on it.
    if (!Number.isFinite(value)) return;
    const unit = METRICS[name];
    const buffer = getOrCreate(this.#byReason, reason, () => this.#newBuffer(reason));
    buffer.addMetric(name, unit === 'NoUnit' ? 'None' : unit, value);
  }

  flush(): void {
    for (const buffer of this.#byReason.values()) if (buffer.hasStoredMetrics()) buffer.publishStoredMetrics();
  }

  #newBuffer(reason: string | undefined): MetricsBuffer {
    const buffer = new MetricsBuffer({ namespace: 'Dovetail' });
    // Powertools adds a `service` dimension, which would have the same value on every metric.
    buffer.clearDefaultDimensions();
    return buffer.setDefaultDimensions({ Cluster: this.#cluster, ...(reason && { Reason: reason }) });
  }
}
