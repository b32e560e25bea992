import { CALLER_FRAME_MS } from '../caller/frame-clock.ts';
import { rms } from '../caller/noise.ts';

/** Both sides of a recorded call. A mono file has no `agent`. */
export interface StereoRecording {
  readonly sampleRate: number;
  readonly caller: Float32Array;
  readonly agent: Float32Array | undefined;
}

export type Clip = readonly [startMs: number, endMs: number];

/** A record knows the start of speech only from the VAD, which misses a soft beginning, so this much is played before it. */
const LEAD_MS = 400;
const BACKGROUND_FRAMES = 10;
/** The agent's voice may return as echo for this long. */
const ECHO_FRAMES = 500 / CALLER_FRAME_MS;
/** Beside the agent's voice, a sound under this share of the caller's level (12 dB down) is taken for its echo. */
const ECHO_SHARE = 0.25;
const AGENT_AUDIBLE = 0.01;

const framesIn = (ms: number) => Math.round(ms / CALLER_FRAME_MS);

/**
 * Plays the caller's side of a recording, a frame at a time. It runs on after each clip, so that coughs and words that
 * the agent missed are heard too. It waits before the next clip, with the line's own background, until that is cued.
 */
export class RecordingPlayer {
  readonly #recording: StereoRecording;
  readonly #frameSamples: number;
  /** In frames, as all positions are. */
  readonly #clips: { readonly start: number; readonly end: number }[];
  readonly #background: number | undefined;
  readonly #echoLevel: number;
  #position: number;
  #framesToWait = 0;
  #framesWaited = 0;
  /** The clip that was cued last. */
  #clip = { start: -1, end: 0 };

  constructor(recording: StereoRecording, clips: readonly Clip[]) {
    this.#recording = recording;
    this.#frameSamples = (recording.sampleRate * CALLER_FRAME_MS) / 1000;
    this.#clips = clips.map(([start, end]) => ({ start: framesIn(start), end: framesIn(end) }));
    this.#clips.sort((a, b) => a.start - b.start);
    // A recording is silent until its call is answered, and a replay begins at that moment.
    const answeredAt = Math.floor(recording.caller.findIndex((sample) => sample !== 0) / this.#frameSamples);
    this.#position = Math.max(0, Math.min(answeredAt, (this.#clips[0]?.start ?? answeredAt) - framesIn(LEAD_MS)));
    this.#background = this.#findBackground();
    const levels = this.#clips.map(({ start, end }) => this.#level(recording.caller, start, end));
    this.#echoLevel = ECHO_SHARE * (levels.sort((a, b) => a - b)[levels.length >> 1] ?? 0);
  }

  /** Has the clip that starts at `startMs` begin in about `inMs`. Returns exactly how long that will take. */
  cue(startMs: number, inMs: number): number {
    const start = framesIn(startMs);
    const wanted = Math.max(0, framesIn(inMs));
    // Audio that has been played is not played again, unless the steps go back in the recording.
    const earliest = start > this.#clip.start ? Math.min(this.#position, start) : 0;
    this.#position = Math.max(earliest, start - Math.max(wanted, framesIn(LEAD_MS)));
    this.#framesToWait = Math.max(0, wanted - (start - this.#position));
    this.#clip = this.#clips.find((clip) => clip.start === start) ?? { start, end: start };
    return (this.#framesToWait + start - this.#position) * CALLER_FRAME_MS;
  }

  next(): Float32Array {
    const at = this.#position;
    const { start, end } = this.#clip;
    const nextStart = this.#clips.find((clip) => clip.start > start)?.start ?? Number.POSITIVE_INFINITY;
    const stop = Math.min(Math.max(end, nextStart - framesIn(LEAD_MS)), this.#length);
    if (this.#framesToWait-- > 0 || at >= stop) return this.#backgroundFrame();
    this.#position++;
    const inClip = at >= start - framesIn(LEAD_MS) && at < end + framesIn(LEAD_MS);
    return !inClip && this.#isEcho(at) ? this.#backgroundFrame() : this.#frames(this.#recording.caller, at, at + 1);
  }

  get #length(): number {
    return Math.floor(this.#recording.caller.length / this.#frameSamples);
  }

  #frames(channel: Float32Array, from: number, to: number): Float32Array {
    return channel.subarray(Math.max(0, from) * this.#frameSamples, to * this.#frameSamples);
  }

  #level(channel: Float32Array, from: number, to: number): number {
    return rms(this.#frames(channel, from, to)) || 0;
  }

  /** The agent now says other things at other times, so it could not recognise the echo of what it said then. */
  #isEcho(at: number): boolean {
    const { caller, agent } = this.#recording;
    if (!agent || this.#level(agent, at - ECHO_FRAMES, at + 1) < AGENT_AUDIBLE) return false;
    return this.#level(caller, at - BACKGROUND_FRAMES, at + BACKGROUND_FRAMES) < this.#echoLevel;
  }

  /** Chooses a stretch among the quietest tenth. The very quietest may be one that was silenced or lost. */
  #findBackground(): number | undefined {
    const stretches = Array.from({ length: Math.floor(this.#length / BACKGROUND_FRAMES) }, (_, index) => {
      const start = index * BACKGROUND_FRAMES;
      return { start, level: this.#level(this.#recording.caller, start, start + BACKGROUND_FRAMES) };
    });
    return stretches.sort((a, b) => a.level - b.level)[Math.floor(stretches.length / 10)]?.start;
  }

  #backgroundFrame(): Float32Array {
    if (this.#background === undefined) return new Float32Array(this.#frameSamples);
    const at = this.#background + (this.#framesWaited++ % BACKGROUND_FRAMES);
    return this.#frames(this.#recording.caller, at, at + 1);
  }
}
