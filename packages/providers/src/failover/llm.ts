import type { LlmProvider, LlmRequest, LlmResult, Message } from '@trunkline/core';
import { Contest } from './contest.ts';
import { asProvider, type Lineup } from './lineup.ts';
import { Selector } from './selector.ts';

const GO_ON = '(Your reply was cut off. Go on from the exact place where it stopped, and repeat none of it.)';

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
  lineup: Lineup<LlmProvider>,
  request: LlmRequest,
  onText: (text: string) => void,
  signal: AbortSignal,
): Promise<LlmResult> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    let said = '';
    const abort = () => {
      contest.end();
      reject(signal.reason);
    };
    const contest: Contest<LlmProvider> = new Contest(new Selector(lineup), {
      begin(attempt) {
        const controller = new AbortController();
        const fresh = withoutRepeat(said);
        const resumption: Message[] = said.trim()
          ? [
              { role: 'assistant', content: said },
              { role: 'user', content: GO_ON },
            ]
          : [];
        let settled = false;
        const receive = (token: string) => {
          if (!contest.claim(attempt)) return;
          contest.expect(attempt);
          const text = fresh(token);
          said += text;
          if (text) onText(text);
        };
        attempt.choice.provider
          .complete(
            { messages: [...request.messages, ...resumption], tools: request.tools },
            receive,
            controller.signal,
          )
          .then(
            (result) => {
              settled = true;
              if (!contest.finish(attempt)) return;
              signal.removeEventListener('abort', abort);
              resolve({ ...result, servedBy: attempt.choice.name });
            },
            (error) => contest.fail(attempt, error),
          );
        contest.expect(attempt);
        // An abort builds an error, stack and all, which the usual ending has no use for.
        attempt.stop = () => settled || controller.abort();
      },
      hedges: true,
      maxWaitMs: request.maxWaitMs,
      failedOver: (failover) => request.failedOver?.(failover),
      failed(error) {
        signal.removeEventListener('abort', abort);
        reject(error);
      },
    });
    signal.addEventListener('abort', abort, { once: true });
    contest.start();
  });
}

export function llmWithFailover(lineup: Lineup<LlmProvider>): LlmProvider {
  return {
    ...asProvider(lineup),
    slow: lineup.choices[0].provider.slow ?? false,
    warm: () => new Selector(lineup).likely()?.provider.warm?.(),
    complete: (request, onText, signal) => complete(lineup, request, onText, signal),
  };
}
