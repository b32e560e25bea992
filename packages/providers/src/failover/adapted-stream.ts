import { Converter, sameFormat } from '@trunkline/audio';
import {
  asProviderError,
  providerFormat,
  type SpeechOptions,
  type SttListener,
  type SttProvider,
  type SttStream,
} from '@trunkline/core';

/** A provider's stream made to fit a list: it takes the list's format, leaves audio to its owner, and never throws. */
export class AdaptedStream implements SttStream {
  readonly #stream: SttStream;
  readonly #listener: SttListener;
  readonly #converter: Converter | undefined;

  constructor(provider: SttProvider, { format, language }: SpeechOptions, listener: SttListener) {
    const wanted = providerFormat(provider, format);
    this.#converter = sameFormat(format, wanted) ? undefined : new Converter(format, wanted);
    this.#listener = listener;
    this.#stream = provider.open({ format: wanted, language }, listener);
  }

  async accepted(): Promise<void> {
    await this.#stream.accepted?.();
  }

  write(audio: Uint8Array): void {
    this.#guard(() => this.#stream.write(this.#converter ? this.#converter.push(audio) : Buffer.from(audio)));
  }

  speechStarted(): void {
    this.#guard(() => this.#stream.speechStarted?.());
  }

  finalize(): void {
    this.#guard(() => this.#stream.finalize());
  }

  close(): void {
    this.#guard(() => this.#stream.close());
  }

  #guard(action: () => void): void {
    try {
      action();
    } catch (error) {
      queueMicrotask(() => this.#listener.error(asProviderError(error)));
    }
  }
}
