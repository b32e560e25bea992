import type { AudioFormat } from '@trunkline/audio';
import type { NegotiatedMedia } from './codecs.ts';
import {
  CODEC_NAMES,
  CODECS,
  type CodecName,
  type Coder,
  decoderFor,
  FIRST_DYNAMIC_TYPE,
  frameTicksOf,
} from './codecs.ts';
import { GapFiller } from './gap-filler.ts';
import { JitterBuffer } from './jitter-buffer.ts';
import { type RtpPacket, readPacket } from './packet.ts';
import { TelephoneEvents } from './telephone-events.ts';

export interface AudioListener {
  /** `audio` is valid only until this returns. */
  audio(audio: Uint8Array): void;
  digit(digit: string): void;
}

/** Turns RTP into digits, and into audio that goes on through loss and through a sender's silences. */
export class RtpReceiver {
  readonly events: TelephoneEvents;
  readonly #format: AudioFormat;
  readonly #filler: GapFiller;
  readonly #buffer = new JitterBuffer({
    packet: (packet) => this.#play(packet),
    lost: (count) => this.#filler.lost(count),
    // Late audio is of no use, but a late packet may be all that arrives of a key press.
    late: (packet) => this.#isEvent(packet) && this.events.receive(packet),
  });
  /** A decoder is kept, so that a peer which keeps changing codec cannot make us allocate for every packet. */
  readonly #decoders: Partial<Record<CodecName, Coder>> = {};
  #negotiated: NegotiatedMedia | undefined;
  #decoder: { readonly payloadType: number; readonly decode: Coder } | undefined;

  constructor(format: AudioFormat, listener: AudioListener) {
    this.#format = format;
    this.events = new TelephoneEvents((digit) => listener.digit(digit));
    this.#filler = new GapFiller(format, (audio) => listener.audio(audio));
  }

  /** While no media is negotiated, packets are ignored and the listener hears silence. */
  setMedia(negotiated: NegotiatedMedia | undefined): void {
    if (negotiated?.codec !== this.#negotiated?.codec) this.#decoder = undefined;
    this.#negotiated = negotiated;
    if (negotiated) this.events.frameTicks = frameTicksOf(negotiated.codec);
  }

  /** Anything that is not RTP is ignored. */
  receive(datagram: Buffer): void {
    const packet = readPacket(datagram);
    if (packet) this.push(packet);
  }

  push(packet: RtpPacket): void {
    if (this.#negotiated) this.#buffer.push(packet);
  }

  /** Lets `ticks` of 20 ms pass, in which the packets since the last call arrived. */
  tick(ticks = 1): void {
    // A packet behind a gap may have come just now, so all of these count as one tick of its wait.
    this.#buffer.tick();
    for (let tick = 0; tick < ticks; tick++) this.events.tick();
    this.#filler.tick(!this.#buffer.empty, ticks);
  }

  #play(packet: RtpPacket): void {
    if (this.#isEvent(packet)) {
      this.events.receive(packet);
      return;
    }
    const audio = this.#decoderOf(packet.payloadType)?.(packet.payload);
    if (audio) this.#filler.push(audio);
  }

  /** A peer may switch to any codec that we offered, with no new offer. */
  #decoderOf(payloadType: number): Coder | undefined {
    if (payloadType === this.#decoder?.payloadType) return this.#decoder.decode;
    const negotiated = this.#negotiated;
    const agreed = payloadType === negotiated?.payloadType || payloadType === negotiated?.localPayloadType;
    if (!agreed && payloadType >= FIRST_DYNAMIC_TYPE) return undefined;
    const codec = agreed ? negotiated?.codec : CODEC_NAMES.find((name) => CODECS[name].payloadType === payloadType);
    if (!codec) return undefined;
    this.#decoders[codec] ??= decoderFor(codec, this.#format);
    this.#decoder = { payloadType, decode: this.#decoders[codec] };
    return this.#decoder.decode;
  }

  #isEvent({ payloadType }: RtpPacket): boolean {
    const negotiated = this.#negotiated;
    if (payloadType === negotiated?.payloadType) return false;
    return payloadType === negotiated?.eventType || payloadType === negotiated?.localEventType;
  }
}
