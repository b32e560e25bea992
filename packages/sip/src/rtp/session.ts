import type { NegotiatedMedia, SrtpKeys } from './codecs.ts';
import { CODECS, frameTicksOf } from './codecs.ts';
import { currentFrame } from './frame-clock.ts';
import { HEADER_BYTES, isRtcp, isRtp, PACKET_MS, type RtpPacket, readPacket } from './packet.ts';
import { readRtcpReport, writeReport } from './rtcp.ts';
import { SrtpInbound, type SrtpSourceState } from './srtp/inbound.ts';
import { SrtpOutbound } from './srtp/outbound.ts';
import { CountedIndexes, ScheduledIndexes } from './srtp/schedule.ts';
import { type QualityTotals, RtpStatistics } from './statistics.ts';

/** RFC 3550's interval is 5 s, which is varied by half either way so that calls do not report together. */
const REPORT_TICKS = 5000 / PACKET_MS;

/** Keeps packets until their time, which is a value of `currentFrame`. */
export interface PacketQueue {
  push(packet: Uint8Array, frame: number): void;
  /** Takes back up to this many of the last packets, and returns how many had not left. */
  retract(packets: number): number;
}

/** The sockets of one call. A packet is valid only until the method returns. */
export interface RtpWire {
  send(packet: Uint8Array): void;
  sendRtcp(packet: Uint8Array): void;
  /** Says that the packet being delivered is not authentic. */
  refuse(): void;
  /** True while packets wait in the socket for a tick, so that the times of their arrival are unknown. */
  readonly polled?: boolean;
  /** Present while packets can be given ahead of their time. */
  readonly queue?: PacketQueue | undefined;
}

/** What the next process needs. It holds no key. */
export type RtpSessionState = { sources: SrtpSourceState[]; totals: QualityTotals };

export interface RtpSessionOptions {
  /** The SSRC of the packets that `send` is given. SRTP replaces it with its own. */
  readonly ssrc: number;
  /** Whether other processes may have sent this stream before, or may take it over. */
  readonly movable?: boolean;
  readonly saved?: RtpSessionState | undefined;
}

/** The layer between a call's plain RTP packets and its sockets: SRTP, RTCP and the measurement of quality. */
export class RtpSession {
  readonly #wire: RtpWire;
  readonly #options: RtpSessionOptions;
  readonly #statistics: RtpStatistics;
  #media: NegotiatedMedia | undefined;
  #inbound: SrtpInbound | undefined;
  #outbound: SrtpOutbound | undefined;
  #packetsSent = 0;
  #bytesSent = 0;
  #lastTimestamp = 0;
  /** The frame at which the last packet leaves, or 0 if it was not queued. */
  #lastFrame = 0;
  #lastBytes = 0;
  /** How many packets in a row were queued under the present keys. */
  #queued = 0;
  #sentSinceReport = false;
  #ticksToReport = REPORT_TICKS * (0.25 + Math.random() / 2);

  constructor(wire: RtpWire, options: RtpSessionOptions) {
    this.#wire = wire;
    this.#options = options;
    this.#statistics = new RtpStatistics(options.saved?.totals);
  }

  get state(): RtpSessionState {
    this.#statistics.sampleJitter();
    return { sources: this.#inbound?.state ?? [], totals: this.#statistics.totals };
  }

  /** False for the 20 to 40 ms in which a new SRTP sender must wait, and would drop its packets. */
  get ready(): boolean {
    return !this.#media?.sends || !this.#outbound || this.#outbound.indexes.ready;
  }

  /** Whether a packet that is given a later frame waits until then. */
  get queues(): boolean {
    return this.#media?.sends === true && this.#wire.queue !== undefined && this.ready;
  }

  setMedia(media: NegotiatedMedia): void {
    this.#queued = 0;
    if (media.srtp) this.#setKeys(media.srtp, this.#media?.srtp);
    this.#media = media;
    this.#statistics.ticksPerMs = CODECS[media.codec].clockRate / 1000;
  }

  /** Sends a plain packet that has the fixed header alone. */
  send(packet: Buffer, frame = 0): void {
    const { queue } = this.#wire;
    this.#lastFrame = queue ? frame : 0;
    const sealed = this.#outbound ? this.#outbound.protectRtp(packet, this.#lastFrame) : packet;
    this.#queued = sealed && queue ? this.#queued + 1 : 0;
    if (!sealed || !this.#media) return;
    this.#lastTimestamp = packet.readInt32BE(4);
    this.#lastBytes = packet.length - HEADER_BYTES;
    this.#packetsSent++;
    this.#bytesSent += this.#lastBytes;
    this.#sentSinceReport = true;
    if (queue) queue.push(sealed, frame);
    else this.#wire.send(sealed);
  }

  /** Takes back up to this many of the last packets, and returns how many. Each must have been a frame of audio. */
  retract(packets: number): number {
    const count = this.#wire.queue?.retract(Math.min(packets, this.#queued)) ?? 0;
    const before = this.#sentBefore(count);
    this.#outbound?.indexes.rewind(count);
    this.#queued -= count;
    this.#lastFrame -= count;
    ({ timestamp: this.#lastTimestamp, packets: this.#packetsSent, bytes: this.#bytesSent } = before);
    return count;
  }

  /** Decrypts the datagram in place. Returns undefined for RTCP, and for anything that is not the peer's. */
  receive(datagram: Buffer): RtpPacket | undefined {
    const media = this.#media;
    if (!media) return undefined;
    if (!isRtp(datagram)) {
      if (isRtcp(datagram)) this.#receiveRtcp(datagram, media);
      else this.#wire.refuse();
      return undefined;
    }
    const end = this.#inbound ? this.#inbound.unprotectRtp(datagram) : datagram.length;
    if (end === 0) return this.#refuse();
    const packet = readPacket(datagram, end);
    if (!packet) return undefined;
    const timed = !this.#wire.polled && packet.payloadType !== media.eventType;
    this.#statistics.received(packet, timed ? performance.now() : Number.NaN);
    return packet;
  }

  /** Lets `ticks` of 20 ms pass. */
  tick(ticks = 1): void {
    this.#ticksToReport -= ticks;
    if (this.#ticksToReport > 0) return;
    this.#ticksToReport = REPORT_TICKS * (0.5 + Math.random());
    this.#statistics.sampleJitter();
    const epochMs = Date.now();
    const sent = { epochMs, ...this.#sentBefore(Math.max(0, this.#lastFrame - currentFrame())) };
    const report = writeReport(
      this.#ssrc,
      this.#sentSinceReport ? sent : undefined,
      this.#statistics.takeBlock(epochMs),
    );
    const sealed = this.#outbound ? this.#outbound.protectRtcp(report) : report;
    this.#sentSinceReport = false;
    if (sealed && this.#media) this.#wire.sendRtcp(sealed);
  }

  /** What a sender report says if the last packets, which are taken to be of one size, have not left. */
  #sentBefore(packets: number): { timestamp: number; packets: number; bytes: number } {
    return {
      timestamp: (this.#lastTimestamp - packets * (this.#media ? frameTicksOf(this.#media.codec) : 0)) | 0,
      packets: this.#packetsSent - packets,
      bytes: Math.max(0, this.#bytesSent - packets * this.#lastBytes),
    };
  }

  get #ssrc(): number {
    return this.#outbound?.indexes.ssrc ?? this.#options.ssrc;
  }

  #setKeys({ suite, localKey, remoteKey, mkiBytes, schedule }: SrtpKeys, before: SrtpKeys | undefined): void {
    const { movable, saved } = this.#options;
    this.#inbound ??= new SrtpInbound(saved?.sources);
    if (suite !== before?.suite || remoteKey !== before.remoteKey || mkiBytes !== before.mkiBytes)
      this.#inbound.setKey(suite, remoteKey, mkiBytes);
    if (localKey === before?.localKey) this.#outbound?.indexes.follow(schedule);
    else
      this.#outbound = new SrtpOutbound(
        suite,
        localKey,
        movable ? new ScheduledIndexes(schedule) : new CountedIndexes(),
      );
  }

  #receiveRtcp(datagram: Buffer, { port, rtcpPort }: NegotiatedMedia): void {
    const end = this.#inbound ? this.#inbound.unprotectRtcp(datagram) : datagram.length;
    const report = end === 0 ? this.#refuse() : readRtcpReport(datagram.subarray(0, end));
    // A port that carries only RTCP is never polled.
    if (report) this.#statistics.reported(report, this.#ssrc, Date.now(), rtcpPort !== port || !this.#wire.polled);
  }

  #refuse(): undefined {
    this.#statistics.totals.refused++;
    this.#wire.refuse();
  }
}
