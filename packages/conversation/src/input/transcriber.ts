import { type AudioFormat, byteLengthOf, durationMs, sameFormat } from '@trunkline/audio';
import type { AudioSink, PagedBuffer, SessionHost, SttListener, SttStream } from '@trunkline/core';
import { asProviderError, providerFormat } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import type { Meter } from '../meter.ts';
import { withoutAnnotations } from './annotations.ts';

/** A resampler holds back this much at most, waiting for the samples after it. */
const FILTER_TAIL_MS = 40;

/** Feeds one STT stream from the tape of the caller's audio, in the format that the provider takes. */
export class Transcriber {
  /** The position on the tape up to which the stream has been fed. */
  sent: number;
  readonly #provider: string;
  readonly #line: AudioFormat;
  readonly #tape: PagedBuffer;
  readonly #stream: SttStream;
  readonly #conversion: AudioSink | undefined;
  #convertedMs: number;
  #meteredMs: number;
  #finalizeAfterMs = Number.POSITIVE_INFINITY;

  /** The listener gets `audioEndMs` as a position on the tape, and text without annotations. */
  constructor(host: SessionHost, agent: Agent, tape: PagedBuffer, listener: SttListener) {
    this.#provider = agent.stt.name;
    this.#line = host.line.input;
    this.#tape = tape;
    this.sent = tape.start;
    const originMs = this.sentMs;
    this.#convertedMs = this.#meteredMs = originMs;
    const format = providerFormat(agent.stt, this.#line);
    const options = { format, language: agent.language };
    const onTape: SttListener = {
      ...listener,
      transcript(transcript) {
        const { audioEndMs } = transcript;
        const text = withoutAnnotations(transcript.text);
        listener.transcript({
          ...transcript,
          text,
          ...(audioEndMs !== undefined && { audioEndMs: originMs + audioEndMs }),
        });
      },
    };
    this.#stream = host.prepared?.takeStt(agent.stt, options, onTape) ?? agent.stt.open(options, onTape);
    if (sameFormat(format, this.#line)) return;
    const write = (audio: Uint8Array) => {
      this.#convertedMs += durationMs(format, audio.length);
      this.#stream.write(audio);
      this.#finalizeIfDue();
    };
    const failed = (error: Error) => listener.error(asProviderError(error));
    this.#conversion = host.audio.convert(this.#line, format, write, false, failed);
  }

  get sentMs(): number {
    return durationMs(this.#line, this.sent);
  }

  get delay(): string | undefined {
    return this.#stream.delay;
  }

  sendUpTo(positionMs: number): void {
    const to = Math.min(this.#tape.end, byteLengthOf(this.#line, positionMs));
    if (to <= Math.max(this.sent, this.#tape.start)) return;
    const audio = this.#tape.read(this.sent, to);
    this.sent = to;
    if (this.#conversion) this.#conversion.write(audio);
    else this.#stream.write(audio);
  }

  speechStarted(): void {
    this.#finalizeAfterMs = Number.POSITIVE_INFINITY;
    this.#stream.speechStarted?.();
  }

  /** Waits for audio that is still being converted, which the request must not overtake. */
  finalize(): void {
    this.#finalizeAfterMs = this.#conversion ? this.sentMs - FILTER_TAIL_MS : 0;
    this.#finalizeIfDue();
  }

  meter(meter: Meter): void {
    const amount = (this.sentMs - this.#meteredMs) / 1000;
    this.#meteredMs = this.sentMs;
    meter.add({ stage: 'stt', provider: this.#stream.servedBy ?? this.#provider, unit: 'seconds', amount });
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
