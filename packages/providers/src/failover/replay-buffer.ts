import { type AudioFormat, byteLengthOf, durationMs } from '@trunkline/audio';
import { type AudioHistory, PagedBuffer, type SttWriter } from '@trunkline/core';

/** The audio that is kept between utterances. It holds the start of speech that the VAD has not yet reported. */
const IDLE_MS = 1000;
/** Speech that still has no words this long after its end was noise. */
const NOISE_MS = 2000;
/** Speech that lasts this long until `finalize` probably holds words. A cough is shorter. */
const WORDS_MS = 700;
const MAX_MS = 30_000;
const REPLAY_PIECE_MS = 100;
/** A service and the VAD may place the end of speech this far apart. */
const SLACK_MS = 500;

/**
 * Marks the part of the call's audio that a new STT connection must be given, and the speech in that part. Positions
 * count from the start of the stream.
 */
export class ReplayBuffer {
  #speaking = false;
  readonly #format: AudioFormat;
  /** A stream that is used outside a call is given no history, and keeps its own copy of the audio. */
  #copy: PagedBuffer | undefined = new PagedBuffer();
  #history = this.#copy as AudioHistory;
  /** The byte positions between which a new stream is given the audio. */
  #start = 0;
  #end = 0;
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
    return durationMs(this.#format, this.#start);
  }

  get endMs(): number {
    return durationMs(this.#format, this.#end);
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

  useHistory(history: AudioHistory): void {
    this.#history = history;
    this.#copy = undefined;
  }

  write(audio: Uint8Array): void {
    this.#copy?.append(audio);
    this.#end += audio.length;
    this.#dropUntil(this.endMs - (this.holdsSpeech || this.#speaking ? MAX_MS : IDLE_MS));
  }

  speechStarted(): void {
    this.#speaking = true;
    this.#overlapped = this.holdsSpeech;
    this.#lastSpeechMs = this.endMs;
    this.noticeSpeech();
  }

  /** Records that the VAD heard speech, or that a service heard words. */
  noticeSpeech(): void {
    this.#speechMs ??= this.endMs;
  }

  finalize(): void {
    this.#speaking = false;
    this.#finalizedMs = this.#speechEndMs = this.endMs;
  }

  /**
   * Records that a final transcript reaches `positionMs`. A transcript with no position answers the last `finalize`.
   */
  settle(positionMs: number | undefined, endOfSpeech: boolean): void {
    const reachedMs = positionMs ?? this.#finalizedMs ?? this.endMs;
    this.#dropUntil(reachedMs);
    this.#finalizedMs = undefined;
    if (endOfSpeech && (reachedMs > this.#lastSpeechMs || !this.#overlapped)) this.#speechMs = undefined;
    if (endOfSpeech) this.#overlapped = false;
  }

  /** Records that no service has words for the speech. After `NOISE_MS`, the speech counts as noise. */
  dismiss(): void {
    if (this.due && this.endMs - (this.#finalizedMs ?? 0) > NOISE_MS) this.#speechMs = undefined;
  }

  /** Gives a new stream the audio and the signals that the earlier streams were given. */
  replay(stream: SttWriter): void {
    const [start, end] = [this.#start, this.#end];
    const speechMs = this.#speechMs ?? (this.#speaking ? 0 : undefined);
    const speechAt = speechMs === undefined ? end : Math.max(start, byteLengthOf(this.#format, speechMs));
    this.#play(stream, start, speechAt);
    if (speechMs !== undefined) stream.speechStarted?.();
    this.#play(stream, speechAt, end);
    if (this.due) stream.finalize();
  }

  #play(stream: SttWriter, from: number, to: number): void {
    const pieceBytes = byteLengthOf(this.#format, REPLAY_PIECE_MS);
    for (let at = from; at < to; at += pieceBytes) stream.write(this.#history.read(at, Math.min(to, at + pieceBytes)));
  }

  #dropUntil(positionMs: number): void {
    this.#start = Math.max(this.#start, Math.min(this.#end, byteLengthOf(this.#format, positionMs)));
    this.#history.dropBefore(this.#start);
  }
}
