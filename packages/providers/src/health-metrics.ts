import type { Logger } from 'pino';
import { Counter, Gauge, type Registry } from 'prom-client';
import type { ProviderRegistryListener } from './failover/provider-registry.ts';

/** Turns what a worker learns about its providers into metrics and log lines. */
export function reportProviderHealth(registry: Registry, log: Logger): ProviderRegistryListener {
  const failovers = new Counter({
    name: 'trunkline_failovers_total',
    help: 'Times that a provider took over from one that failed, by stage, from and to.',
    labelNames: ['stage', 'from', 'to'],
    registers: [registry],
  });
  const down = new Gauge({
    name: 'trunkline_provider_down',
    help: 'Workers whose circuit breaker for a provider is open, by stage and provider.',
    labelNames: ['stage', 'provider'],
    registers: [registry],
  });
  const wentDown = new Set<string>();
  return {
    failedOver: ({ stage, from, to }) => failovers.inc({ stage, from, to }),
    healthChanged(stage, provider, health, reason) {
      down.set({ stage, provider }, health === 'down' ? 1 : 0);
      if (health === 'down') {
        wentDown.add(stage + provider);
        log.warn({ stage, provider, reason }, 'A provider is down');
      } else if (wentDown.delete(stage + provider)) log.info({ stage, provider }, 'A provider is back');
    },
  };
}
