import {
  ProviderError,
  type SpeechOptions,
  type SttListener,
  type SttProvider,
  type SttStream,
  type Transcript,
} from '@trunkline/conversation';
import { AdaptedStream } from './adapted-stream.ts';
import type { Attempt } from './attempt.ts';
import { Contest } from './contest.ts';
import { LagWatch } from './lag-watch.ts';
import { asProvider, type Lineup } from './lineup.ts';
import { Selector } from './selector.ts';
import { UnansweredAudio } from './unanswered-audio.ts';

/** One call's transcription. Whichever provider takes it over is first given the audio that is still unanswered. */
class ResumableStream implements SttStream {
  readonly #options: SpeechOptions;
  readonly #listener: SttListener;
  readonly #audio: UnansweredAudio;
  readonly #contest: Contest<SttProvider>;
  readonly #streams = new Map<Attempt<SttProvider>, AdaptedStream>();

  constructor(lineup: Lineup<SttProvider>, options: SpeechOptions, listener: SttListener) {
    this.#options = options;
    this.#listener = listener;
    this.#audio = new UnansweredAudio(options.format);
    this.#contest = new Contest(new Selector(lineup), {
      begin: (attempt) => this.#begin(attempt),
      excuse: (provider) => {
        if (!provider.alwaysAnswers) this.#audio.dismiss();
        return !provider.alwaysAnswers;
      },
      failedOver: (failover) => listener.failedOver?.(failover),
      // Every retry has been made, and a call cannot go on deaf.
      failed: ({ message }) => listener.error(new ProviderError(message, { fatal: true })),
    });
    this.#contest.start();
  }

  get servedBy(): string | undefined {
    return (this.#contest.winner ?? this.#contest.leader?.choice)?.name;
  }

  write(audio: Uint8Array): void {
    this.#audio.write(audio);
    for (const stream of this.#streams.values()) stream.write(audio);
  }

  speechStarted(): void {
    if (!this.#audio.holdsSpeech) this.#contest.reconsider();
    this.#audio.speechStarted();
    for (const stream of this.#streams.values()) stream.speechStarted();
  }

  finalize(): void {
    this.#audio.finalize();
    for (const [attempt, stream] of this.#streams) {
      stream.finalize();
      // Speech in short bursts must not put off the deadline for ever.
      if ((this.#audio.due || attempt.shadow) && !attempt.timer) this.#contest.expect(attempt);
    }
  }

  close(): void {
    this.#contest.end();
  }

  #begin(attempt: Attempt<SttProvider>): void {
    const originMs = this.#audio.startMs;
    const lag = new LagWatch();
    const stream = new AdaptedStream(attempt.choice.provider, this.#options, {
      transcript: (transcript) => {
        const { text, audioEndMs } = transcript;
        if (audioEndMs === undefined) return this.#receive(attempt, transcript);
        const reachedMs = originMs + audioEndMs;
        // Silence before the end of the speech says nothing of the speech, and must not put off its deadline.
        if (!text && this.#audio.dueBeyond(reachedMs)) return;
        this.#receive(attempt, { ...transcript, audioEndMs: reachedMs });
        if (lag.stuck(this.#audio.endMs, reachedMs) && !text && !this.#audio.holdsSpeech) this.#contest.renew(attempt);
      },
      error: (error) => this.#contest.fail(attempt, error),
    });
    this.#streams.set(attempt, stream);
    attempt.stop = () => {
      this.#streams.delete(attempt);
      stream.close();
    };
    this.#audio.replay(stream);
    if (this.#audio.due) this.#contest.expect(attempt);
  }

  #receive(attempt: Attempt<SttProvider>, transcript: Transcript): void {
    const contest = this.#contest;
    const { text, final, endOfSpeech, audioEndMs } = transcript;
    contest.relieve(attempt);
    // Only words show that a silent leader missed something.
    if (!text && attempt !== contest.leader) {
      contest.vouch(attempt);
      return;
    }
    if (!contest.claim(attempt)) return;
    if (text) this.#audio.noticeSpeech();
    else this.#audio.dismiss();
    if (final) this.#audio.settle(audioEndMs, endOfSpeech);
    if (text && this.#audio.due) contest.expect(attempt);
    this.#listener.transcript(transcript);
  }
}

export function sttWithFailover(lineup: Lineup<SttProvider>): SttProvider {
  return {
    ...asProvider(lineup),
    formatFor: (line) => lineup.choices[0].provider.formatFor(line),
    open: (options, listener) => new ResumableStream(lineup, options, listener),
  };
}
