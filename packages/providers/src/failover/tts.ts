import { type AudioFormat, durationMs } from '@trunkline/audio';
import {
  ProviderError,
  providerFormat,
  type SpeechOptions,
  type TimedWord,
  type TtsProvider,
  type Utterance,
  type UtteranceListener,
  type Voice,
} from '@trunkline/core';
import { ConnectionCheck } from './connection-check.ts';
import type { Attempt } from './hedged-request.ts';
import { HedgedRequest } from './hedged-request.ts';
import { asProvider, type ListedProvider, type ProviderList } from './provider-list.ts';
import { ProviderRanking } from './retry-budget.ts';
import { unspoken } from './unspoken-text.ts';

interface PooledVoice {
  readonly voice: Voice;
  readonly format: AudioFormat;
  users: number;
}

/** One call's connections to its TTS providers, each opened when it is first needed. */
class VoicePool {
  readonly #options: SpeechOptions;
  readonly #voices = new Map<ListedProvider<TtsProvider>, PooledVoice>();

  constructor(options: SpeechOptions) {
    this.#options = options;
  }

  take(entry: ListedProvider<TtsProvider>): PooledVoice {
    let pooled = this.#voices.get(entry);
    if (!pooled) {
      const format = providerFormat(entry.provider, this.#options.format);
      pooled = { voice: entry.provider.open({ ...this.#options, format }), format, users: 0 };
      this.#voices.set(entry, pooled);
    }
    pooled.users++;
    return pooled;
  }

  /** A voice that failed may have a dead connection, so it gets no more work. */
  release(entry: ListedProvider<TtsProvider>, pooled: PooledVoice, failed: boolean): void {
    if (failed && this.#voices.get(entry) === pooled) this.#voices.delete(entry);
    if (--pooled.users === 0 && this.#voices.get(entry) !== pooled) pooled.voice.close();
  }

  close(): void {
    for (const { voice } of this.#voices.values()) voice.close();
    this.#voices.clear();
  }
}

interface VoiceContext {
  readonly ranking: ProviderRanking<TtsProvider>;
  readonly pool: VoicePool;
  readonly format: AudioFormat;
}

/** One sentence. If its voice fails, the next starts at the first word that was not delivered. */
class ResumableUtterance implements Utterance {
  readonly hedged: HedgedRequest<TtsProvider>;
  /** The next sentence of the reply, which waits for this one. */
  next: ResumableUtterance | undefined;
  ended = false;
  readonly #context: VoiceContext;
  readonly #listener: UtteranceListener;
  readonly #continues: boolean;
  #started = false;
  #deliveredMs = 0;
  /** The text that was given to the voice that delivered last, where its audio starts, and its timed words. */
  #part: { readonly text: string; readonly fromMs: number; readonly words: TimedWord[] };

  constructor(context: VoiceContext, text: string, listener: UtteranceListener, continues: boolean) {
    this.#context = context;
    this.#listener = listener;
    this.#continues = continues;
    this.#part = { text, fromMs: 0, words: [] };
    this.hedged = new HedgedRequest(context.ranking, {
      begin: (attempt) => this.#begin(attempt),
      maxWaitMs: listener.maxWaitMs,
      failedOver: (failover) => listener.failedOver?.(failover),
      failed: (error) => {
        this.#end();
        listener.error(error);
      },
    });
  }

  get servedBy(): string | undefined {
    return this.hedged.winner?.name;
  }

  start(preferred: ListedProvider<TtsProvider> | undefined): void {
    this.#started = true;
    if (this.ended) this.next?.start(preferred);
    else this.hedged.start(preferred);
  }

  cancel(): void {
    if (this.ended) return;
    this.hedged.end();
    this.ended = true;
    // The next sentence starts in a microtask, because a barge-in is about to cancel that sentence too.
    if (this.#started) queueMicrotask(() => this.next?.start(this.hedged.winner));
  }

  #done(): void {
    if (this.ended) return;
    this.#end();
    this.#listener.done();
  }

  #end(): void {
    this.ended = true;
    this.next?.start(this.hedged.winner);
  }

  #begin(attempt: Attempt<TtsProvider>): void {
    const { hedged } = this;
    const { pool, format, ranking } = this.#context;
    const fromMs = this.#deliveredMs;
    const text = unspoken(this.#part.text, this.#part.words, fromMs - this.#part.fromMs);
    const part = { text, fromMs, words: [] as TimedWord[] };
    if (!text) {
      queueMicrotask(() => hedged.finish(attempt) && this.#done());
      return;
    }
    const pooled = pool.take(attempt.entry);
    let reported = 0;
    // A word is reported once all its audio is delivered, since the next voice would say any other again.
    const reportWords = (untilMs: number) => {
      const from = reported;
      while ((part.words[reported]?.endMs ?? Number.POSITIVE_INFINITY) <= untilMs) reported++;
      if (reported === from || this.ended) return;
      this.#listener.words(
        part.words
          .slice(from, reported)
          .map((word) => ({ ...word, startMs: fromMs + word.startMs, endMs: fromMs + word.endMs })),
      );
    };
    const deliver = (audio: Uint8Array) => {
      this.#deliveredMs += durationMs(format, audio.length);
      if (audio.length > 0) this.#listener.audio(audio);
      reportWords(this.#deliveredMs - fromMs);
    };
    const fail = (error: unknown) => hedged.fail(attempt, error);
    // Equal formats need this too: it holds back half a sample, which would garble the next voice's audio.
    const conversion = ranking.list.audio.convert(pooled.format, format, deliver, false, fail);
    const listener: UtteranceListener = {
      audio: (bytes) => {
        if (bytes.length === 0 || !hedged.claim(attempt)) return;
        hedged.startDeadline(attempt);
        this.#part = part;
        conversion.write(bytes);
      },
      words: (words) => {
        part.words.push(...words);
        if (this.#part === part && hedged.primary === attempt) reportWords(this.#deliveredMs - fromMs);
      },
      done: () => {
        if (!attempt.answered) hedged.fail(attempt, new ProviderError(`${attempt.entry.name}: returned no audio`));
        if (!hedged.claim(attempt)) return;
        hedged.clearDeadline(attempt);
        conversion.finish(() => {
          if (!hedged.finish(attempt)) return;
          reportWords(Number.MAX_VALUE);
          this.#done();
        });
      },
      error: fail,
    };
    let utterance: Utterance | undefined;
    attempt.stop = () => {
      // Audio that is still being converted counts as not delivered, so the next voice says those words.
      conversion.close();
      utterance?.cancel();
      pool.release(attempt.entry, pooled, attempt.failed);
    };
    utterance = pooled.voice.speak(text, listener, this.#continues);
    hedged.startDeadline(attempt);
  }
}

/** Connects to one provider after another until a service accepts. The connection stays in the pool. */
function connect({ ranking, pool }: VoiceContext): { readonly accepted: Promise<void>; cancel(): void } {
  const check = new ConnectionCheck(ranking.list);
  const hedged = new HedgedRequest(ranking, {
    begin(attempt) {
      const pooled = pool.take(attempt.entry);
      attempt.stop = () => {
        pool.release(attempt.entry, pooled, attempt.failed);
        check.stopped();
      };
      check.opened(attempt, pooled.voice);
    },
    rateLimited: (error) => check.refuse(error),
    failedOver() {},
    failed: (error) => check.refuse(error),
  });
  hedged.start(ranking.likely());
  return {
    accepted: check.wait(hedged).finally(() => hedged.end()),
    cancel() {
      check.closed();
      hedged.end();
    },
  };
}

/**
 * Speaks the sentences of a reply one after another, and keeps to one provider while it works, so that the voice does
 * not change in mid-reply. Synthesis is faster than playback, so the order adds no delay, and a call uses only one of
 * the account's concurrent requests.
 */
function openVoice(list: ProviderList<TtsProvider>, options: SpeechOptions): Voice {
  const context = { ranking: new ProviderRanking(list), pool: new VoicePool(options), format: options.format };
  let utterances: ResumableUtterance[] = [];
  let connecting: ReturnType<typeof connect> | undefined;
  const likely = context.ranking.likely();
  try {
    if (likely) context.pool.release(likely, context.pool.take(likely), false);
  } catch {
    // The first sentence meets the same failure, and fails over.
  }
  return {
    accepted() {
      connecting ??= connect(context);
      return connecting.accepted;
    },
    speak(text, listener, continues) {
      const previous = continues ? utterances.at(-1) : undefined;
      const utterance = new ResumableUtterance(context, text, listener, continues);
      utterances = [...utterances.filter(({ ended, hedged }) => !ended || !hedged.over), utterance];
      if (previous && !previous.ended) previous.next = utterance;
      else utterance.start(previous?.hedged.winner);
      return utterance;
    },
    close() {
      connecting?.cancel();
      for (const utterance of utterances) {
        utterance.cancel();
        utterance.hedged.end();
      }
      context.pool.close();
    },
  };
}

export function ttsWithFailover(list: ProviderList<TtsProvider>): TtsProvider {
  return {
    ...asProvider(list),
    formatFor(line) {
      try {
        return providerFormat(list.entries[0].provider, line);
      } catch {
        // Opening the first provider will fail with the same error, and a backup will serve.
        return line;
      }
    },
    open: (options) => openVoice(list, options),
  };
}
