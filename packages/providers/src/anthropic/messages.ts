import { hostedConfig, type Vendor } from '../account.ts';
import { DEFAULT_HOSTED_MODELS } from '../default-models.ts';
import { defineProvider } from '../definition.ts';
import { emptyReplyError } from '../empty-reply.ts';
import { lookUpModels } from '../model-listing.ts';
import { chatSettings, requiredModel, suggestModel } from '../settings.ts';
import { CLAUDE_THINKING, leastThinking } from '../thinking.ts';
import { parametersOf } from '../tool-arguments.ts';
import { Endpoint } from '../transport/endpoint.ts';
import { connectionWarmer, requestEvents } from '../transport/http.ts';
import { anthropicHistory } from './history.ts';

interface Usage {
  input_tokens?: number | null;
  output_tokens?: number;
}

type StreamEvent =
  | { type: 'message_start'; message: { usage?: Usage } }
  | { type: 'content_block_start'; index: number; content_block: { type: string; id: string; name: string } }
  | { type: 'content_block_delta'; index: number; delta: { text?: string; partial_json?: string } }
  | { type: 'message_delta'; delta?: { stop_reason?: string | null }; usage?: Usage }
  | { type: 'message_stop' }
  | { type: 'error'; error: { type: string; message: string } };

const VENDOR: Vendor = {
  url: 'https://api.anthropic.com/v1',
  keyVariable: 'ANTHROPIC_API_KEY',
  headers: { 'anthropic-version': '2023-06-01' },
  authorise: (key) => ({ 'x-api-key': key }),
};
const TRANSIENT_ERRORS = ['overloaded_error', 'rate_limit_error', 'api_error', 'timeout_error'];

export const anthropicMessages = defineProvider({
  stage: 'llm',
  vendor: VENDOR,
  ...suggestModel(DEFAULT_HOSTED_MODELS.llm.anthropic),
  config: hostedConfig('anthropic', VENDOR, {
    model: requiredModel,
    extraBody: chatSettings.extraBody,
    maxTokens: chatSettings.maxTokens.default(1024),
  }),
  lookUpModels(config, signal) {
    const endpoint = new Endpoint(VENDOR, config);
    return lookUpModels(endpoint, endpoint.url('/models', { limit: 1000 }), [config.model], signal);
  },
  create(config) {
    const endpoint = new Endpoint(VENDOR, config);
    const url = endpoint.url('/messages');
    const settings = {
      model: config.model,
      max_tokens: config.maxTokens,
      ...leastThinking(CLAUDE_THINKING, config),
      ...config.extraBody,
      stream: true,
    };
    return {
      name: endpoint.name,
      local: endpoint.local,
      warm: connectionWarmer(endpoint),
      async complete(request, onText, signal) {
        const tools = request.tools.map((tool) => ({
          name: tool.name,
          description: tool.description,
          input_schema: parametersOf(tool),
        }));
        const body = {
          ...settings,
          ...anthropicHistory(request.messages),
          tools: tools.length > 0 ? tools : undefined,
        };
        const calls = new Map<number, { id: string; name: string; arguments: string }>();
        const usage = { inputTokens: 0, outputTokens: 0 };
        let spoke = false;
        let stopReason: string | undefined;
        let stopped = false;
        // Counts are totals so far, not increments.
        const count = ({ input_tokens: input, output_tokens: output }: Usage = {}) => {
          usage.inputTokens = input ?? usage.inputTokens;
          usage.outputTokens = output ?? usage.outputTokens;
        };
        await requestEvents(endpoint, url, body, signal, (data) => {
          const event: StreamEvent = JSON.parse(data);
          if (event.type === 'content_block_delta') {
            const call = calls.get(event.index);
            if (call) call.arguments += event.delta.partial_json ?? '';
            const text = event.delta.text ?? '';
            spoke ||= text.trim() !== '';
            onText(text);
          } else if (event.type === 'content_block_start') {
            const { type, id, name } = event.content_block;
            if (type === 'tool_use') calls.set(event.index, { id, name, arguments: '' });
            // A model that hides its thought sends nothing more until the thought is over.
            if (type.endsWith('thinking')) onText('');
          } else if (event.type === 'message_start') count(event.message.usage);
          else if (event.type === 'message_delta') {
            count(event.usage);
            stopReason = event.delta?.stop_reason ?? stopReason;
          } else if (event.type === 'message_stop') stopped = true;
          else if (event.type === 'error') {
            throw endpoint.error(`${event.error.type} ${event.error.message}`, {
              fatal: !TRANSIENT_ERRORS.includes(event.error.type),
              rateLimited: event.error.type === 'rate_limit_error',
            });
          }
        });
        if (!stopped) throw endpoint.error('ended its answer early');
        const empty = !spoke && calls.size === 0 && emptyReplyError(endpoint, stopReason);
        if (empty) throw empty;
        return {
          toolCalls: [...calls.values()].map((call) => ({ ...call, arguments: call.arguments || '{}' })),
          usage,
        };
      },
    };
  },
});
