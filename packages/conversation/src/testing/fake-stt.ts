import { type AudioFormat, durationMs } from '@trunkline/audio';
import { ProviderError, type SpeechOptions, type SttListener, type SttProvider, type SttStream } from '@trunkline/core';

/** Hears nothing by itself: a test, or `FakeCall`, tells it what to report. */
export class FakeStt implements SttProvider {
  readonly name = 'fake-stt';
  readonly local = true;
  readonly streams: FakeSttStream[] = [];
  /** The format to insist on, instead of the line's. */
  format: AudioFormat | undefined;

  get stream(): FakeSttStream | undefined {
    return this.streams.findLast(({ open }) => open);
  }

  formatFor(line: AudioFormat): AudioFormat {
    return this.format ?? line;
  }

  open({ format }: SpeechOptions, listener: SttListener): SttStream {
    const stream = new FakeSttStream(format, listener);
    this.streams.push(stream);
    return stream;
  }
}

export class FakeSttStream implements SttStream {
  readonly writes: Uint8Array[] = [];
  /** How much audio had been written at each signal. */
  readonly startsMs: number[] = [];
  readonly finalizesMs: number[] = [];
  audioMs = 0;
  open = true;
  /** Set to say, as failover does, why a transcript is late. A final transcript clears it. */
  delay: string | undefined;
  readonly #format: AudioFormat;
  readonly #listener: SttListener;

  constructor(format: AudioFormat, listener: SttListener) {
    this.#format = format;
    this.#listener = listener;
  }

  write(audio: Uint8Array): void {
    this.writes.push(audio);
    this.audioMs += durationMs(this.#format, audio.length);
  }

  speechStarted(): void {
    this.startsMs.push(this.audioMs);
  }

  finalize(): void {
    this.finalizesMs.push(this.audioMs);
  }

  close(): void {
    this.open = false;
  }

  interim(text: string): void {
    if (this.open) this.#listener.transcript({ text, final: false, endOfSpeech: false, audioEndMs: this.audioMs });
  }

  final(text: string, endOfSpeech = true): void {
    this.delay = undefined;
    if (this.open) this.#listener.transcript({ text, final: true, endOfSpeech, audioEndMs: this.audioMs });
  }

  fail(error = new ProviderError('The STT stream broke')): void {
    if (!this.open) return;
    this.open = false;
    this.#listener.error(error);
  }
}
