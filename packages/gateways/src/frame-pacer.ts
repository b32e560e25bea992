import { type AudioFormat, silence } from '@trunkline/audio';
import { PagedBuffer } from '@trunkline/core';
import { PACKET_MS } from '@trunkline/sip';

/** After a stall, a longer burst would only overflow the peer's jitter buffer. */
const MAX_BURST_FRAMES = 5;
/** A mark is delayed by the peer's jitter buffer, so that a hang-up does not cut off the last word. */
const PLAYOUT_FRAMES = 3;
/** A sink's queue is kept at `min` frames, which covers an uneven tick. It is filled to `max` once it is at `refillAt`. */
const AHEAD = { min: 2, refillAt: 10, max: 15 };
/** The frames that wait in the sink may have to be made again, as may a burst that is about to leave. */
const KEPT_FRAMES = AHEAD.max + MAX_BURST_FRAMES;

/** How many frames are still to leave after `now`, if the next to be made is due at `dueAt`. */
const framesAhead = (dueAt: number, now: number) => (dueAt - now) / PACKET_MS - 1;

export interface FrameSink {
  /** `audio` is valid only until this returns. `dueAt` is on the clock of `tick`. */
  frame(audio: Uint8Array, dueAt: number): void;
  /** Reports that the time of this many frames passed with nothing sent. */
  skipped?(frames: number): void;
  mark(name: string): void;
  /** The time now, while the sink can keep a frame until it is due. Undefined while it cannot. */
  queueTime?(): number | undefined;
  /** Takes back up to this many of the last frames, if they have not left, and returns how many. */
  retract?(frames: number): number;
}

/**
 * The playout buffer for a gateway that has none: one frame every 20 ms, silence when there is nothing to say. A sink
 * that queues frames gets them early. They are taken back when what is to be played changes, so queueing does not
 * delay a reply.
 */
export class FramePacer {
  readonly #sink: FrameSink;
  readonly #silence: Uint8Array;
  readonly #audio = new PagedBuffer();
  /** Where in the audio each of the latest frames began, by its number. */
  readonly #starts: number[] = new Array(KEPT_FRAMES).fill(0);
  /** Where in the audio the next frame begins. */
  #position = 0;
  #marks: { readonly name: string; readonly atFrame: number }[] = [];
  #frames = 0;
  /** How many of the latest frames can be made again. */
  #retractable = 0;
  /** How many of the latest frames were padded with silence, whether or not they have left. */
  #padded = 0;
  #dueAt: number | undefined;

  constructor(format: AudioFormat, sink: FrameSink) {
    this.#sink = sink;
    this.#silence = silence(format, PACKET_MS);
  }

  play(audio: Uint8Array): void {
    // The first padding after a sound stays. Audio that comes in real time then builds up a small buffer, and an encoder
    // that keeps state is not fed silence that the peer never gets between every two frames.
    this.retract(this.#padded - AHEAD.min);
    this.#audio.append(audio);
    this.fill(0);
  }

  clear(): void {
    this.retract();
    this.#audio.clear();
    this.#position = this.#audio.end;
    this.#retractable = 0;
    this.#marks = [];
    this.fill();
  }

  /** Takes frames back from the sink. `fill`, or the next tick, gives them to it again. */
  retract(frames = KEPT_FRAMES): void {
    const most = Math.min(frames, this.#retractable);
    const count = most > 0 ? (this.#sink.retract?.(most) ?? 0) : 0;
    if (count === 0 || this.#dueAt === undefined) return;
    this.#frames -= count;
    this.#retractable -= count;
    this.#dueAt -= count * PACKET_MS;
    this.#padded = Math.max(0, this.#padded - count);
    this.#position = this.#starts[this.#frames % KEPT_FRAMES] as number;
  }

  /** Removes what has not played, for another line to play. */
  takeUnplayed(): { audio: Uint8Array; marks: string[] } {
    const unplayed = { audio: this.#audio.read(this.#position), marks: this.#marks.map(({ name }) => name) };
    this.clear();
    return unplayed;
  }

  mark(name: string): void {
    const waiting = Math.ceil((this.#audio.end - this.#position) / this.#silence.length);
    // The first padded frame may hold the end of the sound.
    const queuedSilence = waiting > 0 ? 0 : Math.min(this.#ahead, Math.max(0, this.#padded - 1));
    const endFrame = this.#frames + waiting - queuedSilence;
    this.#marks.push({ name, atFrame: endFrame + PLAYOUT_FRAMES });
  }

  /** Sends one frame even if the tick is early or late. Drift is corrected only once it is a whole frame. */
  tick(now: number): void {
    this.#dueAt ??= now;
    const behind = Math.floor((now - this.#dueAt) / PACKET_MS);
    const due = behind < -1 ? 0 : 1 + Math.max(0, behind);
    if (due > MAX_BURST_FRAMES) {
      this.#sink.skipped?.(due - MAX_BURST_FRAMES);
      this.#dueAt += (due - MAX_BURST_FRAMES) * PACKET_MS;
    }
    for (let left = Math.min(due, MAX_BURST_FRAMES); left > 0; left--) this.#sendFrame();
    if (framesAhead(this.#dueAt, now) <= AHEAD.refillAt) this.fill();
    while (this.#marks[0] && this.#marks[0].atFrame <= this.#frames - this.#ahead) {
      const { name } = this.#marks[0];
      this.#marks.shift();
      this.#sink.mark(name);
    }
  }

  /**
   * Gives frames to a sink that queues them. Past `paddedTo` frames, no more silence is queued than has already left,
   * because an encoder that keeps state should not have encoded much more silence than the peer has decoded.
   */
  fill(paddedTo = AHEAD.min): void {
    const now = this.#sink.queueTime?.();
    // After a stall, the next tick must first skip the frames whose time has passed.
    if (now === undefined || this.#dueAt === undefined || now - this.#dueAt >= MAX_BURST_FRAMES * PACKET_MS) return;
    for (let ahead = framesAhead(this.#dueAt, now); ahead < AHEAD.max; ahead++) {
      const whole = this.#audio.end - this.#position >= this.#silence.length;
      if (!whole && ahead >= Math.max(paddedTo, this.#padded / 2)) return;
      this.#sendFrame();
    }
  }

  /** How many frames wait in the sink. */
  get #ahead(): number {
    const now = this.#sink.queueTime?.();
    return now === undefined ? 0 : Math.max(0, framesAhead(this.#dueAt ?? now, now));
  }

  #sendFrame(): void {
    const dueAt = this.#dueAt as number;
    this.#audio.dropBefore(this.#position - KEPT_FRAMES * this.#silence.length);
    this.#starts[this.#frames++ % KEPT_FRAMES] = this.#position;
    this.#retractable = Math.min(KEPT_FRAMES, this.#retractable + 1);
    this.#dueAt = dueAt + PACKET_MS;
    this.#sink.frame(this.#nextFrame(), dueAt);
  }

  #nextFrame(): Uint8Array {
    const from = this.#position;
    this.#position = Math.min(this.#audio.end, from + this.#silence.length);
    const whole = this.#position - from === this.#silence.length;
    this.#padded = whole ? 0 : this.#padded + 1;
    if (this.#position === from) return this.#silence;
    const audio = this.#audio.read(from, this.#position);
    if (whole) return audio;
    const padded = this.#silence.slice();
    padded.set(audio);
    return padded;
  }
}
