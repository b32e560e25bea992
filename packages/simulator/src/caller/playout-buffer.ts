import { byteLengthOf, durationMs, silence, TELEPHONE } from '@trunkline/audio';

/** A stretch of the far end's speech. Times are on the clock of `performance.now()`. */
export interface HeardSpeech {
  readonly startMs: number;
  /** When the last sound is played. The time moves later as audio arrives, and earlier if the buffer is cleared. */
  endMs: number;
  /** The longest underrun within the speech. Silence that the far end sent is a pause, not a gap. */
  longestGapMs: number;
  /** Whether the far end cut the speech short by clearing the buffer. */
  cleared: boolean;
}

/** μ-law bytes are inverted; the two lowest segments stay under -38 dBFS. */
export const isSound = (byte: number) => (byte & 0x60) !== 0x60;

/** A gateway's playout buffer: plays what it is given in real time, and notes what a listener would notice. */
export class PlayoutBuffer {
  /** The speech heard since the last `nextSpeech()`, if any. */
  speech: HeardSpeech | undefined;
  /** When the buffer runs dry. */
  playsUntilMs = 0;
  /** When the last sound ends. */
  soundUntilMs = 0;
  #gapMs = 0;
  readonly #marks: { readonly atMs: number; readonly reached: () => void }[] = [];
  readonly #recorded: { readonly atMs: number; audio: Uint8Array }[] | undefined;

  constructor({ record }: { record: boolean }) {
    this.#recorded = record ? [] : undefined;
  }

  /** The audio may have come `unreadMs` ago, so that much of a gap is not the far end's. */
  play(audio: Uint8Array, nowMs: number, unreadMs = 0): void {
    const atMs = Math.max(nowMs, this.playsUntilMs);
    this.#gapMs = Math.max(this.#gapMs, atMs - this.playsUntilMs - unreadMs);
    this.playsUntilMs = atMs + durationMs(TELEPHONE, audio.length);
    this.#recorded?.push({ atMs, audio });

    let end = audio.length;
    while (end > 0 && !isSound(audio[end - 1] as number)) end--;
    if (end === 0) return;
    this.soundUntilMs = atMs + durationMs(TELEPHONE, end);
    if (this.speech) {
      this.speech.endMs = this.soundUntilMs;
      this.speech.longestGapMs = Math.max(this.speech.longestGapMs, this.#gapMs);
    } else {
      const startMs = atMs + durationMs(TELEPHONE, audio.findIndex(isSound));
      this.speech = { startMs, endMs: this.soundUntilMs, longestGapMs: 0, cleared: false };
    }
    this.#gapMs = 0;
  }

  /** Sound that arrives from now on begins a new stretch of speech. */
  nextSpeech(): void {
    this.speech = undefined;
  }

  mark(reached: () => void, nowMs: number): void {
    this.#marks.push({ atMs: this.playsUntilMs, reached });
    this.advance(nowMs);
  }

  advance(nowMs: number): void {
    while (this.#marks[0] && this.#marks[0].atMs <= nowMs) this.#marks.shift()?.reached();
  }

  clear(nowMs: number): void {
    if (this.speech && this.speech.endMs > nowMs) {
      this.speech.endMs = Math.max(nowMs, this.speech.startMs);
      this.speech.cleared = true;
    }
    this.playsUntilMs = Math.min(this.playsUntilMs, nowMs);
    this.soundUntilMs = Math.min(this.soundUntilMs, nowMs);
    for (const piece of this.#recorded ?? []) {
      piece.audio = piece.audio.subarray(0, Math.max(0, byteLengthOf(TELEPHONE, nowMs - piece.atMs)));
    }
    this.advance(Number.POSITIVE_INFINITY);
  }

  /** What was played between two times, with silence where nothing was. */
  recording(fromMs: number, toMs: number): Uint8Array {
    const heard = silence(TELEPHONE, Math.max(0, toMs - fromMs));
    for (const { atMs, audio } of this.#recorded ?? []) {
      const offset = byteLengthOf(TELEPHONE, atMs - fromMs);
      const within = audio.subarray(Math.max(0, -offset), Math.max(0, heard.length - offset));
      if (within.length > 0) heard.set(within, Math.max(0, offset));
    }
    return heard;
  }
}
