import type { RtpPacket } from './packet.ts';

/** How many ticks, and how many later packets, may pass before a missing packet is taken as lost. */
const WAIT_TICKS = 3;
const MAX_WAITING = 8;
/** A sequence number further off than this belongs to a stream that has started again. */
const MAX_JUMP = 100;

export interface PacketSink {
  packet(packet: RtpPacket): void;
  lost(count: number): void;
  /** A packet whose turn has passed: a copy, or one that was given up for lost. */
  late(packet: RtpPacket): void;
}

/**
 * Puts packets in order. The listener is a program, which needs order but no even pace, so a
 * packet waits only while one before it is missing: a clean line gets no delay at all.
 */
export class JitterBuffer {
  readonly #sink: PacketSink;
  /** In order of sequence. */
  readonly #waiting: RtpPacket[] = [];
  #ssrc: number | undefined;
  #next = 0;
  #waitedTicks = 0;

  constructor(sink: PacketSink) {
    this.#sink = sink;
  }

  get empty(): boolean {
    return this.#waiting.length === 0;
  }

  push(packet: RtpPacket): void {
    if (packet.ssrc !== this.#ssrc || Math.abs(this.#ahead(packet)) > MAX_JUMP) {
      while (!this.empty) this.#skipGap();
      this.#ssrc = packet.ssrc;
      this.#next = packet.sequence;
    }
    const ahead = this.#ahead(packet);
    if (ahead === 0) this.#deliverFrom(packet);
    else if (ahead < 0) this.#sink.late(packet);
    else if (!this.#waiting.some(({ sequence }) => sequence === packet.sequence)) {
      this.#waiting.push({ ...packet, payload: packet.payload.slice() });
      this.#waiting.sort((a, b) => this.#ahead(a) - this.#ahead(b));
      if (this.#waiting.length > MAX_WAITING) this.#skipGap();
    }
  }

  /** Call every 20 ms. */
  tick(): void {
    if (!this.empty && ++this.#waitedTicks >= WAIT_TICKS) this.#skipGap();
  }

  /** How far past the next that is due, across the wrap at 65,536. */
  #ahead({ sequence }: RtpPacket): number {
    return ((sequence - this.#next) << 16) >> 16;
  }

  #skipGap(): void {
    const first = this.#waiting.shift();
    if (!first) return;
    this.#sink.lost(this.#ahead(first));
    this.#deliverFrom(first);
  }

  #deliverFrom(first: RtpPacket): void {
    this.#waitedTicks = 0;
    for (let packet: RtpPacket | undefined = first; packet; ) {
      this.#next = (packet.sequence + 1) & 0xffff;
      this.#sink.packet(packet);
      packet = this.#waiting[0]?.sequence === this.#next ? this.#waiting.shift() : undefined;
    }
  }
}
