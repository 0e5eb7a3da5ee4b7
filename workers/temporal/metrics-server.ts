// Prometheus metrics behind a token. The SDK's own exporter would serve them to every account of the machine.
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { BufferedMetricUpdate, MetricsBuffer } from '@temporalio/worker';
import type { Root } from '../../lib/root/root.ts';
import { isSameSecret } from '../../lib/secrets/compare.ts';

const DRAIN_MS = 1000;
const SECONDS = [1, 3, 10, 30, 60, 120, 300, 600, 1200, 3600];
/** The SDK's histograms are of requests, tasks and whole workflows. */
const MILLISECONDS = [1, 10, 20, 50, 100, 200, 500, 1000, 2500, 5000, 10_000, 60_000, 600_000, 3_600_000, 86_400_000];

/** Serves them on loopback until the process ends. The token is the same at every start, and is in `metrics.token`. */
export async function serveMetrics(root: Root, port: number, buffer: MetricsBuffer): Promise<void> {
  const token = createHmac('sha256', root.identity.key).update('metrics').digest('hex');
  writeFileSync(root.file('metrics.token'), token, { mode: 0o600 });
  const totals = new Totals();
  const drain = (): void => {
    for (const update of buffer.retrieveUpdates()) totals.add(update);
  };
  const server = createServer(({ headers }, response) => {
    if (!isSameSecret(headers.authorization ?? '', `Bearer ${token}`))
      return void response.writeHead(401).end("Send the root's metrics.token as a bearer token.\n");
    drain();
    response.writeHead(200, { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' }).end(totals.render());
  });
  await once(server.listen(port, '127.0.0.1').unref(), 'listening');
  setInterval(drain, DRAIN_MS).unref();
}

/** Adds up the SDK's updates. Prometheus's client library wants a metric's labels in advance, and the SDK's vary. */
export class Totals {
  private readonly families = new Map<string, { header: string; samples: Map<string, number> }>();

  add({ metric: { name, kind, description }, value, attributes }: BufferedMetricUpdate): void {
    const family = this.families.get(name) ?? {
      header: `# HELP ${name} ${escape(description || name)}\n# TYPE ${name} ${kind.replace('up-down-counter', 'gauge')}\n`,
      samples: new Map<string, number>(),
    };
    this.families.set(name, family);
    const labels = Object.entries(attributes).map(([label, text]) => `${label}="${escape(String(text))}"`);
    labels.sort();
    const record = (suffix: string, amount: number, ...more: string[]): void => {
      const sample = `${name}${suffix}{${[...labels, ...more].join(',')}}`;
      family.samples.set(sample, amount + (kind === 'gauge' ? 0 : (family.samples.get(sample) ?? 0)));
    };
    if (kind !== 'histogram') return record('', value);
    for (const bound of name.endsWith('_seconds') ? SECONDS : MILLISECONDS)
      record('_bucket', Number(value <= bound), `le="${bound}"`);
    record('_bucket', 1, 'le="+Inf"');
    record('_sum', value);
    record('_count', 1);
  }

  render(): string {
    return [...this.families.values()]
      .flatMap(({ header, samples }) => [header, ...[...samples].map(([sample, value]) => `${sample} ${value}\n`)])
      .join('');
  }
}

const escape = (text: string): string => text.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n');
