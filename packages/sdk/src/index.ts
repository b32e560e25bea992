import type { AgentConfig, AgentFunction } from './agent-config.ts';
import type { Config } from './config.ts';

export type { AudioFormat } from '@trunkline/audio';
export type {
  Call,
  CallEvent,
  CallInfo,
  EndReason,
  Json,
  JsonObject,
  LlmProvider,
  LlmRequest,
  LlmResult,
  Message,
  SttProvider,
  ToolContext,
  TtsProvider,
} from '@trunkline/conversation';
export { ProviderError } from '@trunkline/conversation';
export { createBrowserToken } from '@trunkline/gateways';
export { z } from 'zod';
export { type FunctionTool, type HttpTool, tool } from './tool.ts';
export type { AgentConfig, AgentFunction, Config };

export function defineConfig(config: Config): Config {
  return config;
}

export function defineAgent(agent: AgentConfig): AgentConfig;
export function defineAgent(agent: AgentFunction): AgentFunction;
export function defineAgent(agent: AgentConfig | AgentFunction): AgentConfig | AgentFunction {
  return agent;
}
