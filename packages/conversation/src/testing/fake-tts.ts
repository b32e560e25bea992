import { type AudioFormat, silence } from '@trunkline/audio';
import type { Clock } from '@trunkline/core';
import {
  ProviderError,
  type SpeechOptions,
  type TtsProvider,
  type UtteranceListener,
  type Voice,
} from '@trunkline/core';
import { hum } from './fake-audio.ts';

export const FAKE_WORD_MS = 300;
const WORD_GAP_MS = 60;

/** Speaks each word as a hum of `FAKE_WORD_MS`, ten times faster than it plays. */
export class FakeTts implements TtsProvider {
  readonly name = 'fake-tts';
  local = true;
  /** Every text that it was asked to speak. */
  readonly texts: string[] = [];
  openVoices = 0;
  firstAudioMs = 100;
  /** The time that it takes to make each word after the first. */
  wordMs = 30;
  timesWords = true;
  /** The format to insist on, instead of the line's. */
  format: AudioFormat | undefined;
  /** This is called before each word, and may return a fault. */
  fault: (text: string, wordIndex: number) => 'error' | 'hang' | undefined = () => undefined;
  /** The audio of one word. */
  sound = (word: string, format: AudioFormat): Uint8Array =>
    Buffer.concat([
      hum(format, FAKE_WORD_MS - WORD_GAP_MS, 0.12 + 0.04 * (word.length % 5)),
      silence(format, WORD_GAP_MS),
    ]);
  readonly #clock: Clock;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  formatFor(line: AudioFormat): AudioFormat {
    return this.format ?? line;
  }

  open({ format }: SpeechOptions): Voice {
    this.openVoices++;
    return {
      speak: (text, listener) => this.#speak(text, format, listener),
      close: () => {
        this.openVoices--;
      },
    };
  }

  #speak(text: string, format: AudioFormat, listener: UtteranceListener) {
    const words = text.split(' ');
    let cancelled = false;
    const next = (index: number) => {
      const word = words[index] ?? '';
      const fault = this.fault(text, index);
      if (fault === 'error') listener.error(new ProviderError('The voice broke'));
      if (fault) return;
      const startMs = index * FAKE_WORD_MS;
      if (this.timesWords) listener.words([{ text: word, startMs, endMs: startMs + FAKE_WORD_MS - WORD_GAP_MS }]);
      // Real services cut their audio anywhere, even inside a sample.
      const audio = this.sound(word, format);
      listener.audio(audio.subarray(0, audio.length - 1));
      if (!cancelled) listener.audio(audio.subarray(audio.length - 1));
      if (cancelled) return;
      if (index + 1 < words.length) stop = this.#clock.after(this.wordMs, () => next(index + 1));
      else listener.done();
    };
    let stop = this.#clock.after(this.firstAudioMs, () => next(0));
    this.texts.push(text);
    return {
      cancel() {
        cancelled = true;
        stop();
      },
    };
  }
}
