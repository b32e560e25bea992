import { type AudioFormat, ByteQueue, byteLengthOf, durationMs, silence } from '@trunkline/audio';

/** Once the gateway has less than this left to play, a partial packet is padded and sent. */
const UNDERRUN_MS = 40;
/** The longest time that a partial packet waits for the rest of its sentence. */
const STALL_MS = 100;
/** A mark that is timed by the clock allows this long for the network and the gateway's own buffers. */
const PLAYOUT_MS = 60;

/** A gateway's rules for the size of an audio message. */
export interface PacketSizes {
  /** The duration of every message is a multiple of this. */
  readonly stepMs: number;
  readonly minMs: number;
  /** Whether messages must be as short as the other rules allow. */
  readonly split?: boolean;
  /** The gateway may drop audio that follows a clear more closely than this. */
  readonly clearMs?: number;
}

export interface AudioPacketSink {
  packet(audio: Uint8Array): void;
  /** Called after the packet that holds the audio before the mark or, with `timed`, once that audio has played. */
  mark(name: string): void;
  readonly timed: boolean;
}

/** Cuts audio into the sizes that a gateway accepts. A packet is padded with silence only to prevent an underrun. */
export class Packetizer {
  readonly #format: AudioFormat;
  readonly #packetSizes: PacketSizes;
  readonly #sink: AudioPacketSink;
  readonly #stepBytes: number;
  readonly #minBytes: number;
  readonly #queue = new ByteQueue();
  /** Each mark waits until `bytesAhead` bytes of the queue have been sent. */
  #queuedMarks: { readonly name: string; bytesAhead: number }[] = [];
  #timedMarks: { readonly name: string; readonly at: number }[] = [];
  #now: number;
  #playsUntil = 0;
  #lastAudioAt = 0;
  #closedUntil = 0;

  constructor(format: AudioFormat, packetSizes: PacketSizes, sink: AudioPacketSink, now: number) {
    this.#format = format;
    this.#packetSizes = packetSizes;
    this.#sink = sink;
    this.#now = now;
    this.#stepBytes = byteLengthOf(format, packetSizes.stepMs);
    this.#minBytes = byteLengthOf(format, packetSizes.minMs);
  }

  play(audio: Uint8Array): void {
    this.#queue.push(new Uint8Array(audio));
    this.#lastAudioAt = this.#now;
    if (this.#now >= this.#closedUntil) this.#sendWhole();
  }

  mark(name: string): void {
    if (this.#queue.length === 0) this.#passMark(name);
    else this.#queuedMarks.push({ name, bytesAhead: this.#queue.length });
  }

  clear(): void {
    this.#queue.clear();
    this.#queuedMarks = [];
    this.#timedMarks = [];
    this.#playsUntil = this.#now;
    this.#closedUntil = this.#now + (this.#packetSizes.clearMs ?? 0);
  }

  tick(now: number): void {
    this.#now = now;
    while (this.#timedMarks[0] && this.#timedMarks[0].at <= now) {
      const { name } = this.#timedMarks[0];
      this.#timedMarks.shift();
      this.#sink.mark(name);
    }
    if (this.#queue.length === 0 || now < this.#closedUntil) return;
    this.#sendWhole();
    const left = this.#queue.length;
    const finished = this.#queuedMarks.at(-1)?.bytesAhead === left || now - this.#lastAudioAt >= STALL_MS;
    if (left === 0 || !finished || this.#playsUntil - now >= UNDERRUN_MS) return;
    this.#queue.push(silence(this.#format, durationMs(this.#format, this.#minBytes - left)));
    this.#sendWhole();
  }

  #sendWhole(): void {
    while (this.#queue.length >= this.#minBytes) {
      const whole = this.#queue.length - (this.#queue.length % this.#stepBytes);
      const length = this.#packetSizes.split && whole >= 2 * this.#minBytes ? this.#minBytes : whole;
      this.#playsUntil = Math.max(this.#playsUntil, this.#now) + durationMs(this.#format, length);
      this.#sink.packet(this.#queue.take(length));
      for (const mark of this.#queuedMarks) mark.bytesAhead -= length;
      const passed = this.#queuedMarks.findLastIndex(({ bytesAhead }) => bytesAhead <= 0) + 1;
      for (const { name } of this.#queuedMarks.splice(0, passed)) this.#passMark(name);
    }
  }

  #passMark(name: string): void {
    if (this.#sink.timed) this.#timedMarks.push({ name, at: Math.max(this.#playsUntil, this.#now) + PLAYOUT_MS });
    else this.#sink.mark(name);
  }
}
