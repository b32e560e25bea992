import { type CallerAudio, roomFrames } from './caller-audio.ts';
import { CALLER_FRAME_MS } from './frame-clock.ts';
import type { Frame } from './line.ts';

/** When a voice began and ended, on the clock of `performance.now()`. */
export interface Spoken {
  readonly startMs: number;
  readonly endMs: number;
}

interface QueuedUtterance {
  readonly utterance: CallerAudio;
  readonly done: (spoken: Spoken) => void;
  position: number;
  startMs: number;
  endMs: number;
}

const ROOM_FRAME_COUNT = 250;
let room: readonly Frame[] | undefined;

/** Produces a caller's frames: the queued utterances in order, with room noise in between. */
export class CallerVoice {
  /** When the last word was sent. */
  lastWordMs: number | undefined;
  readonly #queue: QueuedUtterance[] = [];
  #roomPosition = Math.floor(Math.random() * ROOM_FRAME_COUNT);

  say(utterance: CallerAudio): Promise<Spoken> {
    return new Promise((done) => this.#queue.push({ utterance, done, position: 0, startMs: NaN, endMs: NaN }));
  }

  nextFrame(nowMs: number): Frame {
    const queued = this.#queue[0];
    if (!queued) {
      room ??= roomFrames(ROOM_FRAME_COUNT);
      return room[this.#roomPosition++ % ROOM_FRAME_COUNT] as Frame;
    }
    const { frames, firstVoiced, lastVoiced } = queued.utterance;
    const position = queued.position++;
    // A frame is sent when its last sample has been spoken.
    if (position === firstVoiced) queued.startMs = nowMs - CALLER_FRAME_MS;
    if (position === lastVoiced) this.lastWordMs = queued.endMs = nowMs;
    if (queued.position === frames.length) this.#finish();
    return frames[position] as Frame;
  }

  /** Ends every queued utterance. A start or an end that was not reached has NaN for its time. */
  stop(): void {
    while (this.#queue.length > 0) this.#finish();
  }

  #finish(): void {
    const queued = this.#queue.shift();
    queued?.done({ startMs: queued.startMs, endMs: queued.endMs });
  }
}
