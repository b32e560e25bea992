// Which packet indexes a sender may use. Two packets with one key, SSRC and index would share a key stream.
import { randomInt } from 'node:crypto';
import { currentFrame } from '../frame-clock.ts';

/** The first packet must have a rollover counter of zero, even if it is sent after minutes of ringing. */
const FIRST_INDEX_BELOW = 2 ** 14;
/** A receiver loses count of rollovers if the index jumps by 2^15, so no jump may come near that. */
const MAX_LAG = 2 ** 13;
/** A schedule runs on for a minute into a hold, because the sender learns of the hold a little later. */
const HOLD_GRACE_FRAMES = 3000;
/** A pacer may send a frame up to 20 ms early, so a sender waits until it has this many indexes in hand. */
const HEADROOM = 2;

/**
 * Makes one more index available every 20 ms, on a clock that all of a machine's processes share. A sender never
 * runs ahead of the schedule, and a sender that takes over starts beyond it. So a sender needs to know nothing about
 * the last one, which may have died at any moment. Times are values of `currentFrame`.
 */
export interface IndexSchedule {
  readonly ssrc: number;
  readonly createdAt: number;
  /** The time at which index 0 was due. A long hold moves it later. */
  readonly origin: number;
  readonly heldSince?: number | undefined;
}

export function newSchedule(): IndexSchedule {
  const now = currentFrame();
  return { ssrc: randomInt(2 ** 32), createdAt: now, origin: now - randomInt(FIRST_INDEX_BELOW) };
}

/** Returns the schedule once a negotiation has said whether we send. Most of a long hold is taken out of it. */
export function rescheduled(schedule: IndexSchedule, sends: boolean): IndexSchedule {
  const now = currentFrame();
  const { heldSince = now, ...running } = schedule;
  if (!sends) return { ...running, heldSince };
  return { ...running, origin: running.origin + Math.max(0, now - heldSince - HOLD_GRACE_FRAMES) };
}

/** The indexes of one stream. A method returns undefined if no index may be used yet. */
export interface PacketIndexes {
  readonly ssrc: number;
  /** False while a new sender waits for its first index. */
  readonly ready: boolean;
  follow(schedule: IndexSchedule): void;
  /** `frame` is given for a packet that will not leave before then. */
  nextRtp(frame?: number): number | undefined;
  /** Frees the last RTP indexes, whose packets are certain never to leave. */
  rewind(packets: number): void;
  nextRtcp(): number | undefined;
}

/** The indexes of a stream that other processes may have sent before, or may take over. */
export class ScheduledIndexes implements PacketIndexes {
  readonly ssrc: number;
  #schedule: IndexSchedule;
  /** This is unknown until we may send, because the end of a hold may move the schedule. */
  #nextRtp: number | undefined;
  #lastRtcp: number;
  #ready = false;

  constructor(schedule: IndexSchedule) {
    this.ssrc = schedule.ssrc;
    this.#schedule = schedule;
    this.#lastRtcp = currentFrame() - schedule.createdAt;
    this.follow(schedule);
  }

  get ready(): boolean {
    this.#ready ||= this.#nextRtp !== undefined && this.#due() + 1 - this.#nextRtp >= HEADROOM;
    return this.#ready;
  }

  follow(schedule: IndexSchedule): void {
    this.#schedule = schedule;
    if (schedule.heldSince === undefined) this.#nextRtp ??= this.#due() + 1;
  }

  nextRtp(frame = 0): number | undefined {
    if (this.#nextRtp === undefined || this.#schedule.heldSince !== undefined || !this.ready) return undefined;
    const due = this.#due();
    if (this.#nextRtp > Math.max(due, frame - this.#schedule.origin)) return undefined;
    if (due - this.#nextRtp > MAX_LAG) this.#nextRtp = due - HEADROOM;
    return this.#nextRtp++;
  }

  rewind(packets: number): void {
    if (this.#nextRtp !== undefined) this.#nextRtp -= packets;
  }

  /** An SRTCP packet carries its whole index, which may therefore jump. It is the stream's age in frames. */
  nextRtcp(): number | undefined {
    const age = currentFrame() - this.#schedule.createdAt;
    if (age <= this.#lastRtcp) return undefined;
    this.#lastRtcp = age;
    return age;
  }

  #due(): number {
    return currentFrame() - this.#schedule.origin;
  }
}

/** The indexes of a stream that never moves. It has an SSRC of its own, so it shares no key stream with any other. */
export class CountedIndexes implements PacketIndexes {
  readonly ssrc = randomInt(2 ** 32);
  readonly ready = true;
  #nextRtp = randomInt(FIRST_INDEX_BELOW);
  #nextRtcp = 0;

  follow(): void {}

  nextRtp(): number {
    return this.#nextRtp++;
  }

  rewind(packets: number): void {
    this.#nextRtp -= packets;
  }

  nextRtcp(): number {
    return this.#nextRtcp++;
  }
}
