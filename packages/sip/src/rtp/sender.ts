import type { AudioFormat } from '@trunkline/audio';
import type { NegotiatedMedia } from './codecs.ts';
import { type Coder, DIGITS, encoderFor, FRAME_TICKS, frameTicksOf } from './codecs.ts';
import { HEADER_BYTES } from './packet.ts';

/** These times are in frames. A digit takes 200 ms: the tone, three end packets (RFC 4733), and a gap. */
const DIGIT = { sounds: 5, lastPacket: 7, takes: 10 };
const PAUSE_FRAMES: Record<string, number> = { w: 25, ',': 25, W: 50 };
const VOLUME_DBM = 10;
const MARKER = 0x80;

/** Turns 20 ms frames and digits into RTP: one packet for each frame. */
export class RtpSender {
  /** How many of the last packets `rewind` can undo: those since a key, a pause in sending or a negotiation. */
  rewindable = 0;
  readonly #format: AudioFormat;
  readonly #send: (packet: Buffer, frame?: number) => void;
  readonly #packet = Buffer.alloc(HEADER_BYTES + FRAME_TICKS);
  readonly #eventPacket = this.#packet.subarray(0, HEADER_BYTES + 4);
  readonly #firstFrame: number;
  #negotiated: NegotiatedMedia | undefined;
  #encode: Coder | undefined;
  #frameTicks = FRAME_TICKS;
  #sequence: number;
  #timestamp: number;
  #marker = MARKER;
  #keys = '';
  #keyFrames = 0;
  #keyTimestamp = 0;

  /**
   * `frame` counts 20 ms steps on any clock. A sender that takes over the stream with the same
   * `ssrc` and clock goes on from where the last would be now, so the peer sees only a short loss.
   * `send` may use its packet only until it returns.
   */
  constructor(format: AudioFormat, ssrc: number, frame: number, send: (packet: Buffer, frame?: number) => void) {
    this.#format = format;
    this.#send = send;
    this.#sequence = (ssrc + frame) & 0xffff;
    this.#timestamp = ssrc | 0;
    this.#firstFrame = frame;
    this.#packet[0] = 2 << 6;
    this.#packet.writeInt32BE(ssrc | 0, 8);
  }

  get waitingKeys(): number {
    return this.#keys.length;
  }

  setMedia(negotiated: NegotiatedMedia): void {
    if (negotiated.codec !== this.#negotiated?.codec) this.#encode = encoderFor(negotiated.codec, this.#format);
    this.#frameTicks = frameTicksOf(negotiated.codec);
    if (!this.#negotiated) this.skip(this.#firstFrame);
    this.#negotiated = negotiated;
    this.rewindable = 0;
  }

  /** Digits take the place of the next frames. `w` or `,` waits half a second, and `W` a second. */
  press(keys: string): void {
    this.#keys += keys;
  }

  /** `frame` is the time at which the packet should leave, for a `send` that can keep it until then. */
  sendFrame(audio: Uint8Array, frame?: number): void {
    const negotiated = this.#negotiated;
    if (!negotiated?.sends || !this.#encode) {
      this.skip(1);
      return;
    }
    this.rewindable = this.#keys === '' && !this.#marker ? this.rewindable + 1 : 0;
    if (this.#keys === '' || !this.#sendKey(negotiated.eventType, frame)) {
      const payload = this.#encode(audio);
      this.#packet.set(payload, HEADER_BYTES);
      const whole = payload.length === FRAME_TICKS;
      const packet = whole ? this.#packet : this.#packet.subarray(0, HEADER_BYTES + payload.length);
      this.#stamp(packet, this.#marker | negotiated.payloadType, this.#timestamp, frame);
      this.#marker = 0;
    }
    this.#timestamp = (this.#timestamp + this.#frameTicks) | 0;
  }

  /** Lets time pass with nothing sent. */
  skip(frames: number): void {
    this.#timestamp = (this.#timestamp + frames * this.#frameTicks) | 0;
    this.#marker = MARKER;
    this.rewindable = 0;
  }

  /** The last packets were never sent, so the next ones take their numbers and times. */
  rewind(packets: number): void {
    this.rewindable -= packets;
    this.#sequence = (this.#sequence - packets) & 0xffff;
    this.#timestamp = (this.#timestamp - packets * this.#frameTicks) | 0;
  }

  /** Sends the next packet of a key press. Returns false in a gap or pause, when audio is sent as usual. */
  #sendKey(eventType: number | undefined, frame?: number): boolean {
    const key = this.#keys.charAt(0);
    const code = PAUSE_FRAMES[key] ? -1 : DIGITS.indexOf(key.toUpperCase());
    const frames = ++this.#keyFrames;
    if (frames === 1) this.#keyTimestamp = this.#timestamp;
    if (frames >= (PAUSE_FRAMES[key] ?? DIGIT.takes)) {
      this.#keys = this.#keys.slice(1);
      this.#keyFrames = 0;
    }
    if (code < 0 || eventType === undefined || frames > DIGIT.lastPacket) return false;
    const packet = this.#eventPacket;
    packet[HEADER_BYTES] = code;
    packet[HEADER_BYTES + 1] = (frames >= DIGIT.sounds ? 0x80 : 0) | VOLUME_DBM;
    packet.writeUInt16BE(Math.min(frames, DIGIT.sounds) * this.#frameTicks, HEADER_BYTES + 2);
    this.#stamp(packet, (frames === 1 ? MARKER : 0) | eventType, this.#keyTimestamp, frame);
    return true;
  }

  #stamp(packet: Buffer, markerAndType: number, timestamp: number, frame?: number): void {
    packet[1] = markerAndType;
    packet.writeUInt16BE(this.#sequence, 2);
    packet.writeInt32BE(timestamp, 4);
    this.#sequence = (this.#sequence + 1) & 0xffff;
    this.#send(packet, frame);
  }
}
