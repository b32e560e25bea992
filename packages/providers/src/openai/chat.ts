import type { LlmProvider, Message, ToolCall } from '@trunkline/core';
import { LRUCache } from 'lru-cache';
import type { z } from 'zod';
import { hostedConfig, type Vendor } from '../account.ts';
import { DEFAULT_HOSTED_MODELS } from '../default-models.ts';
import { defineProvider } from '../definition.ts';
import { chatSettings, requiredModel, suggestModel } from '../settings.ts';
import { CHAT_THINKING, GROQ_THINKING, leastThinking, OLLAMA_THINKING, type ThinkingRules } from '../thinking.ts';
import { argumentsOf, parametersOf } from '../tool-arguments.ts';
import { Endpoint } from '../transport/endpoint.ts';
import { connectionWarmer, requestEvents } from '../transport/http.ts';
import { Completion } from './completion.ts';
import { withModelLoading } from './ollama.ts';
import { bearer, lookUpModel, OPENAI } from './vendor.ts';

const SETTINGS = { model: requiredModel, ...chatSettings };

type ChatConfig = z.output<ReturnType<typeof hostedConfig<string, typeof SETTINGS>>>;

interface Quirks {
  readonly thinking?: ThinkingRules;
  /** The server loads a model when it is first asked for. */
  readonly loadsModels?: boolean;
  /** Each tool call must be sent back with the signature that it came with. */
  readonly signsCalls?: boolean;
}

/** Gemini's documented placeholder signature, for a tool call that another model or another worker made. */
const NO_SIGNATURE = 'skip_thought_signature_validator';

function createChat(vendor: Vendor, config: ChatConfig, quirks: Quirks = {}): LlmProvider {
  const endpoint = new Endpoint(vendor, config);
  const url = endpoint.url('/chat/completions');
  const signatures = quirks.signsCalls ? new LRUCache<string, string>({ max: 2000 }) : undefined;
  const settings = {
    model: config.model,
    temperature: config.temperature,
    // OpenAI's newer models refuse `max_tokens`, and some compatible servers ignore `max_completion_tokens`.
    [/(^|\.)openai\.(azure\.)?com$/.test(url.hostname) ? 'max_completion_tokens' : 'max_tokens']: config.maxTokens,
    stream_options: { include_usage: true },
    ...leastThinking(quirks.thinking ?? CHAT_THINKING, config),
    ...config.extraBody,
    stream: true,
  };
  const wireCall = (call: ToolCall) => ({
    id: call.id,
    type: 'function',
    // Servers that render a chat template refuse a history with malformed arguments.
    function: { name: call.name, arguments: JSON.stringify(argumentsOf(call)) },
    extra_content: signatures && { google: { thought_signature: signatures.get(call.id) ?? NO_SIGNATURE } },
  });
  const wireMessage = (message: Message) => {
    const { role, content } = message;
    if (message.role === 'tool') return { role, content, tool_call_id: message.toolCallId };
    if (message.role !== 'assistant' || !message.toolCalls?.length) return { role, content };
    return { role, content: content || null, tool_calls: message.toolCalls.map(wireCall) };
  };
  const chat: LlmProvider = {
    name: endpoint.name,
    local: endpoint.local,
    warm: connectionWarmer(endpoint),
    async complete({ messages, tools }, onText, signal) {
      const functions = tools.map((tool) => ({
        type: 'function',
        function: { name: tool.name, description: tool.description, parameters: parametersOf(tool) },
      }));
      const body = {
        ...settings,
        messages: messages.map(wireMessage),
        tools: tools.length > 0 ? functions : undefined,
      };
      const completion = new Completion(endpoint, onText);
      await requestEvents(endpoint, url, body, signal, (data) => completion.read(data));
      const result = completion.result();
      for (const { id, signature } of completion.calls) signatures?.set(id, signature);
      return result;
    },
  };
  return quirks.loadsModels ? withModelLoading(chat, endpoint, config.model) : chat;
}

function chatProvider<Name extends keyof typeof DEFAULT_HOSTED_MODELS.llm>(
  name: Name,
  vendor: Vendor,
  quirks?: Quirks,
) {
  return defineProvider({
    stage: 'llm',
    vendor,
    ...suggestModel(DEFAULT_HOSTED_MODELS.llm[name]),
    config: hostedConfig(name, vendor, SETTINGS),
    lookUpModels: (config, signal) => lookUpModel(vendor, config, signal),
    create: (config) => createChat(vendor, config, quirks),
  });
}

export const openAiChat = chatProvider('openai', OPENAI);

export const groqChat = chatProvider(
  'groq',
  {
    url: 'https://api.groq.com/openai/v1',
    keyVariable: 'GROQ_API_KEY',
    authorise: bearer,
  },
  { thinking: GROQ_THINKING },
);

export const geminiChat = chatProvider(
  'gemini',
  { url: 'https://generativelanguage.googleapis.com/v1beta/openai', keyVariable: 'GEMINI_API_KEY', authorise: bearer },
  { signsCalls: true },
);

export const ollamaChat = chatProvider(
  'ollama',
  { url: 'http://127.0.0.1:11434/v1', authorise: bearer },
  { thinking: OLLAMA_THINKING, loadsModels: true },
);
