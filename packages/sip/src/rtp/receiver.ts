import { type AudioFormat, durationMs } from '@trunkline/audio';
import { CODEC_NAMES, CODECS, type Coder, DIGITS, decoderFor, FRAME_MS, type MediaTerms } from './codecs.ts';
import { Concealer } from './concealer.ts';
import { JitterBuffer } from './jitter-buffer.ts';
import { type RtpPacket, readPacket } from './packet.ts';

/** With no audio for this long, the sender is taken to be silent and not merely late. */
const STARVED_MS = 100;
/** Senders suppress silence only after some of it, so a stream that stops in mid-sound is most likely held up. */
const STARVED_IN_SOUND_MS = 500;
const MAX_CONCEALED_MS = 200;
const REMEMBERED_DIGITS = 4;

export interface AudioListener {
  /** `audio` is valid only until this returns. */
  audio(audio: Uint8Array): void;
  digit(digit: string): void;
}

/** Turns RTP into digits, and into audio that goes on through loss and through a sender's silences. */
export class RtpReceiver {
  /** The timestamps of the last digits, each of which comes in many packets. */
  recentDigits: readonly number[] = [];
  readonly #format: AudioFormat;
  readonly #listener: AudioListener;
  readonly #concealer: Concealer;
  readonly #buffer = new JitterBuffer({ packet: (packet) => this.#play(packet), lost: (count) => this.#lost(count) });
  #terms: MediaTerms | undefined;
  #decoder: { readonly payloadType: number; readonly decode: Coder } | undefined;
  #packetMs = FRAME_MS;
  /** Counted in ticks and not by the clock, so that a stall in this process is not taken for one on the line. */
  #quietMs = 0;
  #filledMs = 0;

  constructor(format: AudioFormat, listener: AudioListener) {
    this.#format = format;
    this.#listener = listener;
    this.#concealer = new Concealer(format);
  }

  /** With no terms, packets are ignored and the listener hears silence. */
  agree(terms: MediaTerms | undefined): void {
    if (terms?.codec !== this.#terms?.codec) this.#decoder = undefined;
    this.#terms = terms;
  }

  /** Anything that is not RTP is ignored. */
  receive(datagram: Buffer): void {
    const packet = this.#terms && readPacket(datagram);
    if (packet) this.#buffer.push(packet);
  }

  /** Call every 20 ms. */
  tick(): void {
    this.#buffer.tick();
    this.#quietMs += FRAME_MS;
    const overdueMs = this.#quietMs - this.#packetMs;
    if (overdueMs <= STARVED_MS || !this.#buffer.empty) return;
    if (overdueMs > STARVED_IN_SOUND_MS || !this.#concealer.endsInSound) this.#fillTo(overdueMs);
  }

  #play(packet: RtpPacket): void {
    if (packet.payloadType === this.#terms?.eventType) {
      this.#press(packet);
      return;
    }
    const audio = this.#decoderOf(packet.payloadType)?.(packet.payload);
    if (!audio?.length) return;
    this.#packetMs = durationMs(this.#format, audio.length);
    this.#quietMs = this.#filledMs = 0;
    this.#concealer.heard(audio);
    this.#listener.audio(audio);
  }

  /** A peer may switch to any codec that we offered, with no new offer. */
  #decoderOf(payloadType: number): Coder | undefined {
    if (payloadType === this.#decoder?.payloadType) return this.#decoder.decode;
    const agreed = payloadType === this.#terms?.payloadType ? this.#terms.codec : undefined;
    const codec = agreed ?? CODEC_NAMES.find((name) => CODECS[name].payloadType === payloadType);
    if (!codec) return undefined;
    this.#decoder = { payloadType, decode: decoderFor(codec, this.#format) };
    return this.#decoder.decode;
  }

  #press({ timestamp, payload }: RtpPacket): void {
    const digit = payload.length >= 4 && DIGITS[payload[0] as number];
    if (!digit || this.recentDigits.includes(timestamp)) return;
    this.recentDigits = [...this.recentDigits, timestamp].slice(-REMEMBERED_DIGITS);
    this.#listener.digit(digit);
  }

  #lost(count: number): void {
    this.#fillTo(Math.min(count * this.#packetMs, MAX_CONCEALED_MS));
  }

  #fillTo(gapMs: number): void {
    while (gapMs - this.#filledMs >= 1) {
      const ms = Math.min(FRAME_MS, gapMs - this.#filledMs);
      this.#filledMs += ms;
      this.#listener.audio(this.#concealer.fill(ms));
    }
  }
}
