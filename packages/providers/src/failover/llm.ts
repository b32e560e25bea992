import type { LlmProvider, LlmRequest, LlmResult, Message } from '@trunkline/core';
import { HedgedRequest } from './hedged-request.ts';
import { asProvider, type ProviderList } from './provider-list.ts';
import { ProviderRanking } from './retry-budget.ts';

const CONTINUE_PROMPT = '(Your reply was cut off. Go on from the exact place where it stopped, and repeat none of it.)';

/** A model that is asked to go on may start again. Returns a filter that leaves out what was `said` already. */
export function withoutRepeat(said: string): (text: string) => string {
  const repeat = said.trim();
  let held: string | undefined = repeat ? '' : undefined;
  return (text) => {
    if (held === undefined) return text;
    held += text;
    const start = held.trimStart();
    if (repeat.startsWith(start)) return '';
    held = undefined;
    if (start.startsWith(repeat)) return start.slice(repeat.length);
    return /\s$/.test(said) ? start : ` ${start}`;
  };
}

function complete(
  list: ProviderList<LlmProvider>,
  request: LlmRequest,
  onText: (text: string) => void,
  signal: AbortSignal,
): Promise<LlmResult> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    let said = '';
    const abort = () => {
      hedged.end();
      reject(signal.reason);
    };
    const hedged: HedgedRequest<LlmProvider> = new HedgedRequest(new ProviderRanking(list), {
      begin(attempt) {
        const controller = new AbortController();
        const fresh = withoutRepeat(said);
        const resumption: Message[] = said.trim()
          ? [
              { role: 'assistant', content: said },
              { role: 'user', content: CONTINUE_PROMPT },
            ]
          : [];
        let settled = false;
        const receive = (token: string) => {
          if (!hedged.claim(attempt)) return;
          hedged.startDeadline(attempt);
          const text = fresh(token);
          said += text;
          if (text) onText(text);
        };
        attempt.entry.provider
          .complete(
            { messages: [...request.messages, ...resumption], tools: request.tools },
            receive,
            controller.signal,
          )
          .then(
            (result) => {
              settled = true;
              if (!hedged.finish(attempt)) return;
              signal.removeEventListener('abort', abort);
              resolve({ ...result, servedBy: attempt.entry.name });
            },
            (error) => hedged.fail(attempt, error),
          );
        hedged.startDeadline(attempt);
        // A finished request is not aborted, because each abort builds an error with a stack trace.
        attempt.stop = () => settled || controller.abort();
      },
      resends: true,
      maxWaitMs: request.maxWaitMs,
      failedOver: (failover) => request.failedOver?.(failover),
      failed(error) {
        signal.removeEventListener('abort', abort);
        reject(error);
      },
    });
    signal.addEventListener('abort', abort, { once: true });
    hedged.start();
  });
}

export function llmWithFailover(list: ProviderList<LlmProvider>): LlmProvider {
  return {
    ...asProvider(list),
    slow: list.entries[0].provider.slow ?? false,
    warm: () => new ProviderRanking(list).likely()?.provider.warm?.(),
    complete: (request, onText, signal) => complete(list, request, onText, signal),
  };
}
