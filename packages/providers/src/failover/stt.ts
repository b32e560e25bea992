import {
  ProviderError,
  type SpeechOptions,
  type SttListener,
  type SttProvider,
  type SttStream,
  type Transcript,
} from '@trunkline/core';
import { Acceptance } from './acceptance.ts';
import { AdaptedStream } from './adapted-stream.ts';
import type { Attempt } from './attempt.ts';
import { Contest } from './contest.ts';
import { LagWatch, MAX_LAG_MS } from './lag-watch.ts';
import { asProvider, formatOf, type Lineup } from './lineup.ts';
import { Selector } from './selector.ts';
import { UnansweredAudio } from './unanswered-audio.ts';

/** One call's transcription. Whichever provider takes it over is first given the audio that is still unanswered. */
class ResumableStream implements SttStream {
  readonly #options: SpeechOptions;
  readonly #listener: SttListener;
  readonly #audio: UnansweredAudio;
  readonly #contest: Contest<SttProvider>;
  readonly #streams = new Map<Attempt<SttProvider>, AdaptedStream>();
  readonly #acceptance: Acceptance<SttProvider>;
  /** The speech that awaits its transcript has been played to a second connection. */
  #rechecked = false;

  constructor(lineup: Lineup<SttProvider>, options: SpeechOptions, listener: SttListener) {
    this.#options = options;
    this.#listener = listener;
    this.#audio = new UnansweredAudio(options.format);
    this.#acceptance = new Acceptance(lineup);
    this.#contest = new Contest(new Selector(lineup), {
      begin: (attempt) => this.#begin(attempt),
      excuse: (attempt) => this.#excuse(attempt),
      // A stream is of use whenever it comes. The conversation limits how long a caller waits for it.
      maxWaitMs: Number.POSITIVE_INFINITY,
      idle: () => !this.#audio.holdsSpeech,
      rateLimited: (error) => this.#acceptance.refuse(error),
      failedOver: (failover) => listener.failedOver?.(failover),
      failed: (error) => {
        this.#acceptance.refuse(error);
        // Every retry has been made, and a call cannot go on deaf.
        listener.error(new ProviderError(error.message, { fatal: true }));
      },
    });
    this.#contest.start();
  }

  get servedBy(): string | undefined {
    return (this.#contest.winner ?? this.#contest.leader?.choice)?.name;
  }

  get delay(): string | undefined {
    if (!this.#audio.due) return undefined;
    const { leader, fault } = this.#contest;
    if (!leader || (fault && leader.timer)) return fault;
    const { name, provider } = leader.choice;
    const late = this.#rechecked || (leader.overdue && (provider.alwaysAnswers || this.#audio.soundsLikeWords));
    return late ? `${name}: no transcript of the caller's speech` : undefined;
  }

  accepted(): Promise<void> {
    return this.#acceptance.wait(this.#contest);
  }

  write(audio: Uint8Array): void {
    this.#audio.write(audio);
    for (const stream of this.#streams.values()) stream.write(audio);
  }

  speechStarted(): void {
    if (!this.#audio.holdsSpeech) this.#contest.reconsider();
    this.#audio.speechStarted();
    for (const stream of this.#streams.values()) stream.speechStarted();
    this.#contest.hurry();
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
    this.#acceptance.closed();
    this.#contest.end();
  }

  /** Some services send nothing for noise. What sounded like words is first tried on a new connection. */
  #excuse(attempt: Attempt<SttProvider>): boolean {
    if (attempt.choice.provider.alwaysAnswers) return false;
    this.#rechecked = !this.#rechecked && this.#audio.soundsLikeWords && attempt === this.#contest.leader;
    if (this.#rechecked) this.#contest.renew(attempt);
    else this.#audio.dismiss();
    return true;
  }

  #begin(attempt: Attempt<SttProvider>): void {
    const originMs = this.#audio.startMs;
    const lag = new LagWatch();
    const stream = new AdaptedStream(attempt.choice.provider, this.#options, {
      transcript: (transcript) => {
        const { text, endOfSpeech, audioEndMs } = transcript;
        if (audioEndMs === undefined) return this.#receive(attempt, transcript);
        const reachedMs = originMs + audioEndMs;
        // Silence before the end of the speech says nothing of the speech, and must not put off its deadline.
        if (!text && this.#audio.dueBeyond(reachedMs)) return;
        // A service that comes back late and behind has lost audio, and the speech may have been in it.
        if (!text && !endOfSpeech && attempt.overdue && this.#audio.endMs - reachedMs > MAX_LAG_MS) return;
        this.#receive(attempt, { ...transcript, audioEndMs: reachedMs });
        if (lag.stuck(this.#audio.endMs, reachedMs) && !text && !this.#audio.holdsSpeech) this.#contest.renew(attempt);
      },
      error: (error) => this.#contest.fail(attempt, error),
    });
    this.#streams.set(attempt, stream);
    attempt.stop = () => {
      this.#streams.delete(attempt);
      stream.close();
      this.#acceptance.stopped();
    };
    this.#acceptance.opened(attempt, stream);
    this.#audio.replay(stream);
    if (this.#audio.due) this.#contest.expect(attempt);
  }

  #receive(attempt: Attempt<SttProvider>, transcript: Transcript): void {
    const contest = this.#contest;
    const { text, final, endOfSpeech, audioEndMs } = transcript;
    contest.relieve(attempt);
    this.#rechecked = false;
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
    formatFor: (line) => formatOf(lineup, line),
    open: (options, listener) => new ResumableStream(lineup, options, listener),
  };
}
