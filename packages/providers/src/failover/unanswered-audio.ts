import { type AudioFormat, byteLengthOf, durationMs } from '@trunkline/audio';
import type { SttStream } from '@trunkline/conversation';

/** Between utterances, enough to hold the start of one that the VAD has not yet reported. */
const IDLE_MS = 1000;
const NOISE_MS = 2000;
const MAX_MS = 30_000;

/** The caller's audio that no final transcript covers yet. Positions count from the start of the stream. */
export class UnansweredAudio {
  startMs = 0;
  endMs = 0;
  #speaking = false;
  readonly #format: AudioFormat;
  readonly #chunks: Uint8Array[] = [];
  /** Where the first speech that still awaits its transcript was noticed. */
  #speechMs: number | undefined;
  #lastSpeechMs = 0;
  /** The last utterance began while an earlier one awaited its transcript. */
  #overlapped = false;
  #finalizedMs: number | undefined;

  constructor(format: AudioFormat) {
    this.#format = format;
  }

  get holdsSpeech(): boolean {
    return this.#speechMs !== undefined;
  }

  /** Speech is over, and its transcript is due. */
  get due(): boolean {
    return this.holdsSpeech && !this.#speaking;
  }

  write(audio: Uint8Array): void {
    this.#chunks.push(audio);
    this.endMs += durationMs(this.#format, audio.length);
    this.#dropUntil(this.endMs - (this.holdsSpeech || this.#speaking ? MAX_MS : IDLE_MS));
  }

  speechStarted(): void {
    this.#speaking = true;
    this.#overlapped = this.holdsSpeech;
    this.#lastSpeechMs = this.endMs;
    this.noticeSpeech();
  }

  /** By the VAD, or by a service that heard words. */
  noticeSpeech(): void {
    this.#speechMs ??= this.endMs;
  }

  finalize(): void {
    this.#speaking = false;
    this.#finalizedMs = this.endMs;
  }

  /** A final transcript reaches `positionMs`. Without one, it is taken to answer the last `finalize`. */
  settle(positionMs: number | undefined, endOfSpeech: boolean): void {
    const reachedMs = positionMs ?? this.#finalizedMs ?? this.endMs;
    this.#dropUntil(reachedMs);
    this.#finalizedMs = undefined;
    if (endOfSpeech && (reachedMs > this.#lastSpeechMs || !this.#overlapped)) this.#speechMs = undefined;
    if (endOfSpeech) this.#overlapped = false;
  }

  /** No service has words for the speech. A while after its end, that means it was noise. */
  dismiss(): void {
    if (this.due && this.endMs - (this.#finalizedMs ?? 0) > NOISE_MS) this.#speechMs = undefined;
  }

  /** Gives a new stream what the others were given. */
  replay(stream: SttStream): void {
    let positionMs = this.startMs;
    let speechMs = this.#speechMs ?? (this.#speaking ? positionMs : undefined);
    for (const chunk of this.#chunks) {
      if (speechMs !== undefined && positionMs >= speechMs) {
        stream.speechStarted?.();
        speechMs = undefined;
      }
      stream.write(chunk);
      positionMs += durationMs(this.#format, chunk.length);
    }
    if (speechMs !== undefined) stream.speechStarted?.();
    if (this.due) stream.finalize();
  }

  #dropUntil(positionMs: number): void {
    for (let first = this.#chunks[0]; first; first = this.#chunks[0]) {
      const nextMs = this.startMs + durationMs(this.#format, first.length);
      if (nextMs > positionMs) {
        const cut = byteLengthOf(this.#format, positionMs - this.startMs);
        if (cut <= 0) return;
        this.#chunks[0] = first.subarray(cut);
        this.startMs += durationMs(this.#format, cut);
        return;
      }
      this.#chunks.shift();
      this.startMs = nextMs;
    }
  }
}
