import { failoverConfig } from '@trunkline/providers';
import { z } from 'zod';
import { type AgentConfig, type AgentFunction, agentConfig } from './agent-config.ts';
import { nodeSettings } from './node-config.ts';

const agentFunction = z.custom<AgentFunction>((value) => typeof value === 'function');

export const configSchema = z.strictObject({
  ...nodeSettings.shape,
  failover: failoverConfig.prefault({}),
  agents: z
    .record(
      z.string().regex(/^[\w-]{1,64}$/, 'a name has up to 64 letters, digits, _ and -'),
      z.union([agentConfig, agentFunction]),
    )
    .refine((agents) => Object.keys(agents).length > 0, 'expected at least one agent')
    .describe('Agents by name. A call that names none goes to the one with its called number, or else to "default".'),
});

export type ParsedConfig = z.output<typeof configSchema>;

export type Config = Omit<z.input<typeof configSchema>, 'agents'> & {
  agents: Record<string, AgentConfig | AgentFunction>;
};
