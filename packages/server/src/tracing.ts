import type { LoadedConfig } from '@trunkline/config/load';

/** OpenTelemetry reads these variables itself. They are all that the dispatcher takes from `.env`. */
export function tracingVariables({ plan, snapshot }: LoadedConfig): NodeJS.ProcessEnv {
  if (!plan.settings.tracing) return {};
  return Object.fromEntries(Object.entries(snapshot.env).filter(([name]) => name.startsWith('OTEL_')));
}

export async function startTracing(config: LoadedConfig, nodeId: string) {
  const { tracing } = config.plan.settings;
  if (!tracing) return undefined;
  for (const [name, value] of Object.entries(tracingVariables(config))) process.env[name] ??= value;
  const { Tracing } = await import('@trunkline/records/tracing');
  return new Tracing(tracing, nodeId);
}
