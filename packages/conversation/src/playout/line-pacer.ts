import { byteLengthOf, bytesPerSample, durationMs } from '@trunkline/audio';
import type { Line, SessionHost } from '@trunkline/core';
import type { EchoDetector } from '../input/echo.ts';
import type { BackgroundSound } from './background-sound.ts';
import { OPENER_PAUSE_MS, type Segment } from './segment.ts';

/** Each write is a system call, so the gateway is topped up only once it has room for this much. */
const TOP_UP_MS = 150;
/** A worker whose ticks may be late sends this many times that delay further ahead, which also covers its stalls. */
const LEAD_PER_SLACK = 6;
const MAX_INHERITED_MS = 1000;
/** A shorter gap is lost in the gateway's jitter buffer. */
const UNDERRUN_MS = 10;

/** Gets the agent's side of the call while somebody watches it. */
export interface OutputTap {
  played(audio: Uint8Array, startsAt: number): void;
  cleared(now: number): void;
}

/** Paces audio onto the line, and knows by the clock how much of it the gateway has played. */
export class LinePacer {
  /** When the audio sent so far ends. */
  endsAt = Number.NEGATIVE_INFINITY;
  /** How late the next tick may be. */
  slackMs = 0;
  background: BackgroundSound | undefined;
  tap: OutputTap | undefined;
  readonly #host: SessionHost;
  readonly #line: Line;
  readonly #echo: EchoDetector;
  /** Marks that an earlier worker set may still come back, so each name starts with the time at which this pacer was made. */
  readonly #markPrefix: string;
  #marks = 0;
  /** Audio was last sent without a clear since, so a gap now would be heard as a fault. */
  #flowing = false;
  #afterOpener = false;
  /** Until then, the gateway may still be playing what a crashed worker sent. */
  #inheritedUntil = Number.NEGATIVE_INFINITY;

  constructor(host: SessionHost, echo: EchoDetector) {
    this.#host = host;
    this.#line = host.line;
    this.#echo = echo;
    this.#markPrefix = Math.round(host.clock.now()).toString(36);
  }

  /** That audio fills the silence of the move, but is cleared before any new audio, whose timing it would shift. */
  inheritAudio(now: number): void {
    this.#inheritedUntil = now + MAX_INHERITED_MS;
  }

  aheadMs(now: number): number {
    return Math.max(0, this.endsAt - now);
  }

  hasRoom(now: number): boolean {
    return this.endsAt - now <= this.#leadMs - TOP_UP_MS - this.slackMs;
  }

  /** Sends what there is room for, and a mark after each segment. Returns whether any audio went. */
  send(segments: readonly Segment[], now: number): boolean {
    const { output } = this.#line;
    let room = this.hasRoom(now) ? byteLengthOf(output, Math.max(0, this.#leadMs - this.aheadMs(now))) : 0;
    let sent = false;
    for (const segment of segments) {
      if (segment.mark) continue;
      const whole = segment.audio.end - (segment.audio.end % bytesPerSample(output));
      const length = Math.min(room, whole - segment.sentBytes);
      if (length > 0) {
        this.#play(segment, length, now);
        room -= length;
        sent = true;
      }
      if (segment.synthesis !== 'done' || segment.sentBytes < whole) break;
      segment.mark = `${this.#markPrefix}.${++this.#marks}`;
      segment.endsAt = this.endsAt;
      this.#line.mark(segment.mark);
    }
    return sent;
  }

  /** Sends audio that comes at its own pace, as an operator's voice does, straight after what was sent before. */
  playLive(audio: Uint8Array, now: number): void {
    this.#write(audio, Math.max(now, this.endsAt));
  }

  /** How much of each segment has played. */
  playedMs(segments: readonly Segment[], now: number): number[] {
    let unplayedMs = this.aheadMs(now);
    return segments
      .toReversed()
      .map(({ sentBytes }) => {
        const sentMs = durationMs(this.#line.output, sentBytes);
        const playedMs = Math.max(0, sentMs - unplayedMs);
        unplayedMs = Math.max(0, unplayedMs - sentMs);
        return playedMs;
      })
      .reverse();
  }

  clear(now: number): void {
    this.#flowing = false;
    this.endsAt = Math.min(this.endsAt, now);
    this.#echo.cleared(now);
    this.#line.clear();
    this.background?.cleared(now);
    this.tap?.cleared(now);
  }

  get #leadMs(): number {
    return this.#line.leadMs + LEAD_PER_SLACK * this.slackMs;
  }

  #play(segment: Segment, length: number, now: number): void {
    const gapMs = now - this.endsAt;
    const allowedMs = this.#afterOpener ? OPENER_PAUSE_MS : UNDERRUN_MS;
    if (gapMs > allowedMs && this.#flowing && (segment.sentBytes > 0 || segment.continues)) {
      this.#host.report({ type: 'underrun', gapMs: Math.round(gapMs) });
    }
    const audio = segment.audio.read(segment.sentBytes, segment.sentBytes + length);
    const startsAt = Math.max(now, this.endsAt);
    segment.startsAt ??= startsAt;
    segment.sentBytes += length;
    this.#flowing = true;
    this.#afterOpener = segment.opener;
    this.#write(audio, startsAt);
  }

  #write(audio: Uint8Array, startsAt: number): void {
    if (startsAt < this.#inheritedUntil) this.#line.clear();
    this.#inheritedUntil = Number.NEGATIVE_INFINITY;
    this.endsAt = startsAt + durationMs(this.#line.output, audio.length);
    if (this.background) this.background.play(audio, startsAt);
    else this.#line.play(audio);
    this.#echo.played(this.#line.output, audio, startsAt);
    this.tap?.played(audio, startsAt);
  }
}
