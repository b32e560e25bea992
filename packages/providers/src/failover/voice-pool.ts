import type { AudioFormat } from '@trunkline/audio';
import { providerFormat, type SpeechOptions, type TtsProvider, type Voice } from '@trunkline/core';
import type { ListedProvider } from './lineup.ts';

export interface PooledVoice {
  readonly voice: Voice;
  readonly format: AudioFormat;
  users: number;
}

/** One call's connections to its TTS providers, each opened when it is first needed. */
export class VoicePool {
  readonly #options: SpeechOptions;
  readonly #voices = new Map<ListedProvider<TtsProvider>, PooledVoice>();

  constructor(options: SpeechOptions) {
    this.#options = options;
  }

  take(choice: ListedProvider<TtsProvider>): PooledVoice {
    let pooled = this.#voices.get(choice);
    if (!pooled) {
      const format = providerFormat(choice.provider, this.#options.format);
      pooled = { voice: choice.provider.open({ ...this.#options, format }), format, users: 0 };
      this.#voices.set(choice, pooled);
    }
    pooled.users++;
    return pooled;
  }

  /** A voice that failed may sit on a dead connection, so it gets no more work. */
  release(choice: ListedProvider<TtsProvider>, pooled: PooledVoice, failed: boolean): void {
    if (failed && this.#voices.get(choice) === pooled) this.#voices.delete(choice);
    if (--pooled.users === 0 && this.#voices.get(choice) !== pooled) pooled.voice.close();
  }

  close(): void {
    for (const { voice } of this.#voices.values()) voice.close();
    this.#voices.clear();
  }
}
