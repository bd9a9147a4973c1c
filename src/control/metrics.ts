import type { Registry } from "prom-client";
import type { Services } from "../exchange/services.js";

interface Naming {
  readonly name: string;
  readonly help: string;
  readonly registers: Registry[];
}

/** The whole server's totals, in Prometheus's text format. */
export async function renderMetrics(services: Services): Promise<{ contentType: string; text: string }> {
  const { totals, scopes, cassettes } = services;
  const prometheus = (await import("prom-client")).default;
  const { Counter, Gauge } = prometheus;
  const registry = new prometheus.Registry();
  const named = (name: string, help: string): Naming => ({
    name: `tokentape_${name}`,
    help,
    registers: [registry],
  });
  const labelNames = ["provider", "source", "status", "outcome"];

  const requests = new Counter({ ...named("requests_total", "Requests that have ended."), labelNames });
  const events = new Counter({ ...named("events_total", "Events delivered to them."), labelNames });
  const seconds = new Counter({ ...named("request_seconds_total", "Time that they took."), labelNames });
  for (const total of totals.byKind.values()) {
    requests.inc(total.labels, total.requests);
    events.inc(total.labels, total.events);
    seconds.inc(total.labels, total.milliseconds / 1000);
  }
  const faults = new Counter({ ...named("faults_total", "Faults that fired."), labelNames: ["type"] });
  for (const [type, count] of totals.faults) faults.inc({ type }, count);
  new Gauge(named("open_requests", "Responses under way.")).set(totals.open);
  new Gauge(named("scopes", "Scopes in use.")).set(scopes.names.length);
  new Gauge(named("cassettes", "Cassette files.")).set(cassettes?.store.size ?? 0);
  return { contentType: registry.contentType, text: await registry.metrics() };
}
