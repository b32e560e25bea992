import { type AudioFormat, byteLengthOf, durationMs } from '@trunkline/audio';
import { PagedBuffer, type SttStream } from '@trunkline/core';

/** Between utterances, enough to hold the start of one that the VAD has not yet reported. */
const IDLE_MS = 1000;
const NOISE_MS = 2000;
/** From the start of speech to `finalize`. A cough is shorter. */
const WORDS_MS = 700;
const MAX_MS = 30_000;
const REPLAY_PIECE_MS = 100;
/** A service and the VAD may place the end of speech this far apart. */
const SLACK_MS = 500;

/** The caller's audio that no final transcript covers yet. Positions count from the start of the stream. */
export class UnansweredAudio {
  #speaking = false;
  readonly #format: AudioFormat;
  readonly #tape = new PagedBuffer();
  /** Where the first speech that still awaits its transcript was noticed. */
  #speechMs: number | undefined;
  #lastSpeechMs = 0;
  #speechEndMs = 0;
  /** The last utterance began while an earlier one awaited its transcript. */
  #overlapped = false;
  #finalizedMs: number | undefined;

  constructor(format: AudioFormat) {
    this.#format = format;
  }

  get startMs(): number {
    return durationMs(this.#format, this.#tape.start);
  }

  get endMs(): number {
    return durationMs(this.#format, this.#tape.end);
  }

  get holdsSpeech(): boolean {
    return this.#speechMs !== undefined;
  }

  /** Speech is over, and its transcript is due. */
  get due(): boolean {
    return this.holdsSpeech && !this.#speaking;
  }

  /** The latest speech went on for so long that it probably held words. */
  get soundsLikeWords(): boolean {
    return this.#speechEndMs - this.#lastSpeechMs >= WORDS_MS;
  }

  /** A transcript is due for speech that goes on past `positionMs`. */
  dueBeyond(positionMs: number): boolean {
    return this.due && positionMs < this.#speechEndMs - SLACK_MS;
  }

  write(audio: Uint8Array): void {
    this.#tape.append(audio);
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
    this.#finalizedMs = this.#speechEndMs = this.endMs;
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
    const { start, end } = this.#tape;
    const speechMs = this.#speechMs ?? (this.#speaking ? 0 : undefined);
    const speechAt = speechMs === undefined ? end : Math.max(start, byteLengthOf(this.#format, speechMs));
    this.#play(stream, start, speechAt);
    if (speechMs !== undefined) stream.speechStarted?.();
    this.#play(stream, speechAt, end);
    if (this.due) stream.finalize();
  }

  #play(stream: SttStream, from: number, to: number): void {
    const pieceBytes = byteLengthOf(this.#format, REPLAY_PIECE_MS);
    for (let at = from; at < to; at += pieceBytes) stream.write(this.#tape.read(at, Math.min(to, at + pieceBytes)));
  }

  #dropUntil(positionMs: number): void {
    this.#tape.dropBefore(byteLengthOf(this.#format, positionMs));
  }
}
