import { type AudioFormat, durationMs, sameFormat } from '@trunkline/audio';
import type { Agent } from '../contracts/agent.ts';
import type { SttListener, SttStream } from '../contracts/providers.ts';
import type { AudioSink, SessionHost } from '../contracts/session.ts';
import type { Meter } from '../meter.ts';

/** A resampler holds back this much at most, waiting for the samples after it. */
const FILTER_TAIL_MS = 40;

/** One STT stream, fed in the line's format whatever format the provider takes. */
export class SttLink {
  readonly #provider: string;
  readonly #line: AudioFormat;
  readonly #stream: SttStream;
  readonly #conversion: AudioSink | undefined;
  #writtenMs = 0;
  #convertedMs = 0;
  #meteredMs = 0;
  #finalizeAfterMs = Number.POSITIVE_INFINITY;

  constructor(host: SessionHost, agent: Agent, listener: SttListener) {
    this.#provider = agent.stt.name;
    this.#line = host.line.input;
    const format = agent.stt.formatFor(this.#line);
    this.#stream = agent.stt.open({ format, language: agent.language }, listener);
    if (sameFormat(format, this.#line)) return;
    this.#conversion = host.audio.convert(this.#line, format, (audio) => {
      this.#convertedMs += durationMs(format, audio.length);
      this.#stream.write(audio);
      this.#finalizeIfDue();
    });
  }

  write(audio: Uint8Array): void {
    this.#writtenMs += durationMs(this.#line, audio.length);
    if (this.#conversion) this.#conversion.write(audio);
    else this.#stream.write(audio.slice());
  }

  speechStarted(): void {
    this.#finalizeAfterMs = Number.POSITIVE_INFINITY;
    this.#stream.speechStarted?.();
  }

  /** Waits for audio that is still being converted, which the request must not overtake. */
  finalize(): void {
    this.#finalizeAfterMs = this.#conversion ? this.#writtenMs - FILTER_TAIL_MS : 0;
    this.#finalizeIfDue();
  }

  meter(meter: Meter): void {
    const amount = (this.#writtenMs - this.#meteredMs) / 1000;
    this.#meteredMs = this.#writtenMs;
    meter.add({ stage: 'stt', provider: this.#provider, unit: 'seconds', amount });
  }

  close(): void {
    this.#conversion?.close();
    this.#stream.close();
  }

  #finalizeIfDue(): void {
    if (this.#convertedMs < this.#finalizeAfterMs) return;
    this.#finalizeAfterMs = Number.POSITIVE_INFINITY;
    this.#stream.finalize();
  }
}
