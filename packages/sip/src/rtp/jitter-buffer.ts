import type { RtpPacket } from './packet.ts';

/** How many ticks, and how many later packets, may pass before a missing packet is taken as lost. */
const WAIT_TICKS = 3;
const MAX_WAITING = 8;
/** A larger jump in the sequence number means that the stream has restarted. */
const MAX_JUMP = 100;

export interface PacketSink {
  packet(packet: RtpPacket): void;
  lost(count: number): void;
  /** Receives a packet whose turn has passed, which is either a duplicate or one that was counted as lost. */
  late(packet: RtpPacket): void;
}

/**
 * Reorders packets. The listener is a program, which needs order but no even pace, so a packet waits only while an
 * earlier one is missing. A clean line gets no delay at all.
 */
export class JitterBuffer {
  readonly #sink: PacketSink;
  /** The packets behind a gap, in sequence order. */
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

  /** Returns how far the packet is ahead of the next one due, allowing for the wrap at 65,536. */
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
