import { CALLER_FRAME_MS } from './frame-clock.ts';
import type { Frame } from './line.ts';
import { type CallerAudio, roomFrames } from './utterance.ts';

/** When a voice began and ended, on the clock of `performance.now()`. */
export interface Spoken {
  readonly startMs: number;
  readonly endMs: number;
}

interface Saying {
  readonly utterance: CallerAudio;
  readonly done: (spoken: Spoken) => void;
  position: number;
  startMs: number;
  endMs: number;
}

const ROOM_FRAME_COUNT = 250;
let room: readonly Frame[] | undefined;

/** A caller's microphone: what they have to say, in order, and their room in between. */
export class CallerVoice {
  /** When the last word was sent. */
  lastWordMs: number | undefined;
  readonly #queue: Saying[] = [];
  #roomPosition = Math.floor(Math.random() * ROOM_FRAME_COUNT);

  say(utterance: CallerAudio): Promise<Spoken> {
    return new Promise((done) => this.#queue.push({ utterance, done, position: 0, startMs: NaN, endMs: NaN }));
  }

  nextFrame(nowMs: number): Frame {
    const saying = this.#queue[0];
    if (!saying) {
      room ??= roomFrames(ROOM_FRAME_COUNT);
      return room[this.#roomPosition++ % ROOM_FRAME_COUNT] as Frame;
    }
    const { frames, firstVoiced, lastVoiced } = saying.utterance;
    const position = saying.position++;
    // A frame is sent when its last sample has been spoken.
    if (position === firstVoiced) saying.startMs = nowMs - CALLER_FRAME_MS;
    if (position === lastVoiced) this.lastWordMs = saying.endMs = nowMs;
    if (saying.position === frames.length) this.#finish();
    return frames[position] as Frame;
  }

  /** What was not reached has NaN for its time. */
  stop(): void {
    while (this.#queue.length > 0) this.#finish();
  }

  #finish(): void {
    const saying = this.#queue.shift();
    saying?.done({ startMs: saying.startMs, endMs: saying.endMs });
  }
}
