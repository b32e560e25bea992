import { type Call, conversationSettings, type Stage } from '@trunkline/conversation';
import { type ConfigOf, languageProblem, llmConfig, type ProviderOf, sttConfig, ttsConfig } from '@trunkline/providers';
import { z } from 'zod';
import type { FunctionTool, HttpTool } from './tool.ts';
import { toolsConfig } from './tool-config.ts';

export const STAGES = ['stt', 'llm', 'tts'] as const;
const METHOD_OF = { stt: 'open', llm: 'complete', tts: 'open' } as const;

/** A service from the catalogue, or the user's own object. */
export type ProviderChoice<S extends Stage> = ConfigOf[S] | ProviderOf[S];

export function isFromCatalogue<S extends Stage>(choice: ProviderChoice<S>): choice is ConfigOf[S] {
  return 'provider' in choice;
}

function providers<S extends Stage, Config extends z.ZodType<ConfigOf[S]>>(stage: S, config: Config) {
  const own = z.custom<ProviderOf[S]>((value) => typeof Object(value)[METHOD_OF[stage]] === 'function');
  const one = z.union([config, own]);
  return z
    .union([one, z.array(one).min(1)])
    .prefault({ provider: 'local' } as never)
    .transform((value) => [value].flat() as ProviderChoice<S>[])
    .describe('One provider, or a list in failover order. Default: the local model.');
}

export const agentConfig = z
  .strictObject({
    ...conversationSettings.shape,
    numbers: z
      .array(z.string({ error: 'expected a number in quotes, such as "+14155550100"' }).regex(/\d/))
      .default([])
      .describe('The called numbers that this agent answers when the webhook names no agent.'),
    stt: providers('stt', sttConfig),
    llm: providers('llm', llmConfig),
    tts: providers('tts', ttsConfig),
    tools: toolsConfig,
  })
  .superRefine(
    (agent, context) => {
      for (const stage of STAGES) {
        for (const config of catalogueChoices(agent, stage)) {
          const message = languageProblem(stage, config, agent.language);
          if (message) context.addIssue({ code: 'custom', path: [stage], message });
        }
      }
    },
    { when: ({ issues }) => issues.length === 0 },
  );

export type ParsedAgent = z.output<typeof agentConfig>;

export function catalogueChoices<S extends Stage>(
  agent: { [K in Stage]: ProviderChoice<K>[] },
  stage: S,
): ConfigOf[S][] {
  return (agent[stage] as ProviderChoice<S>[]).filter(isFromCatalogue);
}

export type AgentConfig = Omit<z.input<typeof agentConfig>, 'tools'> & {
  tools?: Record<string, FunctionTool | HttpTool>;
};

/** Returns the agent for this call, or the name of another. It runs again each time that the call moves. */
export type AgentFunction = (call: Call) => AgentConfig | string | Promise<AgentConfig | string>;
