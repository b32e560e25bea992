import { type AudioFormat, Converter, durationMs } from '@trunkline/audio';
import {
  ProviderError,
  type SpeechOptions,
  type TimedWord,
  type TtsProvider,
  type Utterance,
  type UtteranceListener,
  type Voice,
} from '@trunkline/core';
import { Acceptance } from './acceptance.ts';
import type { Attempt } from './attempt.ts';
import { Contest } from './contest.ts';
import { asProvider, formatOf, type Lineup, type ListedProvider } from './lineup.ts';
import { Selector } from './selector.ts';
import { unspoken } from './spoken-so-far.ts';
import { VoicePool } from './voice-pool.ts';

interface Speech {
  readonly selector: Selector<TtsProvider>;
  readonly pool: VoicePool;
  readonly format: AudioFormat;
}

/** One sentence. If its voice fails, the next starts at the first word that was not delivered. */
class ResumableUtterance implements Utterance {
  readonly contest: Contest<TtsProvider>;
  /** The next sentence of the reply, which waits for this one. */
  next: ResumableUtterance | undefined;
  ended = false;
  readonly #speech: Speech;
  readonly #listener: UtteranceListener;
  readonly #continues: boolean;
  #started = false;
  #deliveredMs = 0;
  /** What the voice that delivered last was asked to say, and how far it came. */
  #part: { readonly text: string; readonly fromMs: number; readonly words: TimedWord[] };

  constructor(speech: Speech, text: string, listener: UtteranceListener, continues: boolean) {
    this.#speech = speech;
    this.#listener = listener;
    this.#continues = continues;
    this.#part = { text, fromMs: 0, words: [] };
    this.contest = new Contest(speech.selector, {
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
    return this.contest.winner?.name;
  }

  start(favourite: ListedProvider<TtsProvider> | undefined): void {
    this.#started = true;
    if (this.ended) this.next?.start(favourite);
    else this.contest.start(favourite);
  }

  cancel(): void {
    if (this.ended) return;
    this.contest.end();
    this.ended = true;
    // A barge-in cancels the sentences that wait too, and they should not be requested first.
    if (this.#started) queueMicrotask(() => this.next?.start(this.contest.winner));
  }

  #done(): void {
    if (this.ended) return;
    this.#end();
    this.#listener.done();
  }

  #end(): void {
    this.ended = true;
    this.next?.start(this.contest.winner);
  }

  #begin(attempt: Attempt<TtsProvider>): void {
    const { contest } = this;
    const { pool, format } = this.#speech;
    const fromMs = this.#deliveredMs;
    const text = unspoken(this.#part.text, this.#part.words, fromMs - this.#part.fromMs);
    const part = { text, fromMs, words: [] as TimedWord[] };
    if (!text) {
      queueMicrotask(() => contest.finish(attempt) && this.#done());
      return;
    }
    const pooled = pool.take(attempt.choice);
    // With equal formats this only holds back half a sample, which would garble the next voice's audio.
    const converter = new Converter(pooled.format, format);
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
    const listener: UtteranceListener = {
      audio: (bytes) => {
        if (bytes.length === 0 || !contest.claim(attempt)) return;
        contest.expect(attempt);
        this.#part = part;
        const audio = converter.push(bytes);
        this.#deliveredMs += durationMs(format, audio.length);
        if (audio.length > 0) this.#listener.audio(audio);
        reportWords(this.#deliveredMs - fromMs);
      },
      words: (words) => {
        part.words.push(...words);
        if (this.#part === part && contest.leader === attempt) reportWords(this.#deliveredMs - fromMs);
      },
      done: () => {
        if (!attempt.answered) contest.fail(attempt, new ProviderError(`${attempt.choice.name}: returned no audio`));
        if (!contest.finish(attempt)) return;
        const tail = converter.flush();
        if (tail.length > 0) this.#listener.audio(tail);
        reportWords(Number.MAX_VALUE);
        this.#done();
      },
      error: (error) => contest.fail(attempt, error),
    };
    let utterance: Utterance | undefined;
    attempt.stop = () => {
      utterance?.cancel();
      pool.release(attempt.choice, pooled, attempt.blamed);
    };
    utterance = pooled.voice.speak(text, listener, this.#continues);
    contest.expect(attempt);
  }
}

/** Connects to one provider after another until a service accepts. The connection stays in the pool. */
function connect({ selector, pool }: Speech): { readonly accepted: Promise<void>; cancel(): void } {
  const acceptance = new Acceptance(selector.lineup);
  const contest = new Contest(selector, {
    begin(attempt) {
      const pooled = pool.take(attempt.choice);
      attempt.stop = () => {
        pool.release(attempt.choice, pooled, attempt.blamed);
        acceptance.stopped();
      };
      acceptance.opened(attempt, pooled.voice);
    },
    rateLimited: (error) => acceptance.refuse(error),
    failedOver() {},
    failed: (error) => acceptance.refuse(error),
  });
  contest.start(selector.likely());
  return {
    accepted: acceptance.wait(contest).finally(() => contest.end()),
    cancel() {
      acceptance.closed();
      contest.end();
    },
  };
}

/**
 * Speaks the sentences of a reply one after another, and by one provider while it works, so that the voice does not
 * change in mid-reply. Synthesis outruns playback, so this costs no time, and takes one of the account's slots.
 */
function openVoice(lineup: Lineup<TtsProvider>, options: SpeechOptions): Voice {
  const speech = { selector: new Selector(lineup), pool: new VoicePool(options), format: options.format };
  let utterances: ResumableUtterance[] = [];
  let connecting: ReturnType<typeof connect> | undefined;
  const likely = speech.selector.likely();
  try {
    if (likely) speech.pool.release(likely, speech.pool.take(likely), false);
  } catch {
    // The first sentence meets the same failure, and fails over.
  }
  return {
    accepted() {
      connecting ??= connect(speech);
      return connecting.accepted;
    },
    speak(text, listener, continues) {
      const previous = continues ? utterances.at(-1) : undefined;
      const utterance = new ResumableUtterance(speech, text, listener, continues);
      utterances = [...utterances.filter(({ ended, contest }) => !ended || !contest.over), utterance];
      if (previous && !previous.ended) previous.next = utterance;
      else utterance.start(previous?.contest.winner);
      return utterance;
    },
    close() {
      connecting?.cancel();
      for (const utterance of utterances) {
        utterance.cancel();
        utterance.contest.end();
      }
      speech.pool.close();
    },
  };
}

export function ttsWithFailover(lineup: Lineup<TtsProvider>): TtsProvider {
  return {
    ...asProvider(lineup),
    formatFor: (line) => formatOf(lineup, line),
    open: (options) => openVoice(lineup, options),
  };
}
