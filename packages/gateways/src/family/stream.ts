import { type AudioFormat, byteLengthOf, bytesPerSample } from '@trunkline/audio';
import type { Json } from '@trunkline/core';
import { type CodecName, type Coder, decoderFor, MAX_DATAGRAM_BYTES } from '@trunkline/sip';
import {
  type GatewayMedia,
  type LineEvents,
  MalformedMessage,
  type MediaStream,
  UNANNOUNCED,
  type WebSocketWriter,
} from '../gateway.ts';
import { KeyPresses, type KeyPressesState } from '../key-presses.ts';
import type { Dialect, GatewayMessage, Wording } from './dialect.ts';
import { Packer } from './packer.ts';
import { Reorder } from './reorder.ts';

const MEDIA_EVENT = '"event":"media"';
const PAYLOAD_KEY = '"payload":"';
const CHUNK = /"chunk":"?(\d+)/;
/** A larger message is audio. One made of arrays and objects would keep the parser and the collector busy. */
const SMALL_MESSAGE_BYTES = 4096;
const MAX_BRACKETS = 256;
const LEAD_MS = 300;
/** The keys that a gateway's messages open with. */
const OPENING = /^\{\s*"(event|sequence|stream|media|extra_head|dtmf|occurred_at|name"|type"|digit|channel_id)/;
/** Audio piles up into one message while a gateway's socket is busy. */
const MAX_FRAMES_AT_ONCE = 10;

/** Shared by every call: a frame's audio is consumed before the next is decoded. */
const decoded = Buffer.allocUnsafeSlow(64 * 1024);
const USUAL_FRAME = decoded.subarray(0, 160);

function decodePayload(base64: string): Uint8Array {
  const length = decoded.write(base64, 'base64');
  return length === USUAL_FRAME.length ? USUAL_FRAME : decoded.subarray(0, length);
}

type State = {
  readonly streamId: string | null;
  readonly sampleRate: number;
  readonly codec?: CodecName;
  readonly keys?: KeyPressesState;
};

/** One call's WebSocket, in any dialect. */
class DialectStream implements MediaStream {
  readonly input: AudioFormat;
  readonly output: AudioFormat;
  readonly leadMs: number;
  canTransfer = true;
  sendDigits: ((digits: string) => void) | undefined;
  readonly #dialect: Dialect;
  readonly #wire: WebSocketWriter;
  readonly #events: LineEvents;
  readonly #sampleBytes: number;
  readonly #reorder: Reorder | undefined;
  readonly #keys: KeyPresses | undefined;
  #streamId: string | null;
  /** Set if the caller's audio does not come in the dialect's format. */
  #decoder: { readonly codec: CodecName; readonly decode: Coder } | undefined;
  /** Set once the stream has started. */
  #wording: Wording | undefined;
  #packer: Packer | undefined;

  constructor(dialect: Dialect, wire: WebSocketWriter, events: LineEvents, { streamId, codec, keys = null }: State) {
    this.input = this.output = dialect.format;
    // What waits here to fill a message is of no use to the gateway yet.
    this.leadMs = LEAD_MS + (dialect.packing?.minMs ?? 0);
    this.#dialect = dialect;
    this.#wire = wire;
    this.#events = events;
    this.#streamId = streamId;
    this.#sampleBytes = bytesPerSample(dialect.format);
    this.#reorder = dialect.unordered ? new Reorder((payload) => this.#hear(decodePayload(payload))) : undefined;
    this.#keys = dialect.inBandKeys ? new KeyPresses(dialect.format, events, keys) : undefined;
    if (codec) this.#decodeFrom(codec);
  }

  get state(): State {
    const codec = this.#decoder?.codec;
    const keys = this.#keys?.state;
    return {
      streamId: this.#streamId,
      sampleRate: this.input.sampleRate,
      ...(codec && { codec }),
      ...(keys && { keys }),
    };
  }

  setMediaParams(terms: Json): void {
    if (terms === UNANNOUNCED) this.canTransfer = false;
  }

  receive(data: Buffer, binary: boolean): void {
    if (binary) {
      if (!this.#dialect.binary) throw new MalformedMessage(`${this.#dialect.vendor} sends no binary messages`);
      if (!this.#wording) this.#start('');
      this.#hear(data);
    } else if (!this.#wording?.envelope || !this.#receiveMediaQuickly(data)) this.#receiveMessage(this.#parse(data));
  }

  /** Reads the 50 media messages a second without parsing them; false if this one needs a parser. */
  #receiveMediaQuickly(data: Buffer): boolean {
    const text = data.toString('latin1');
    const keyAt = text.includes(MEDIA_EVENT) ? text.indexOf(PAYLOAD_KEY) : -1;
    const from = keyAt + PAYLOAD_KEY.length;
    const to = keyAt < 0 ? -1 : text.indexOf('"', from);
    if (to < 0) return false;
    const payload = text.slice(from, to);
    if (payload.includes('\\')) return false;
    this.#receiveAudio(payload, this.#reorder ? Number(CHUNK.exec(text)?.[1]) : undefined);
    return true;
  }

  #parse(data: Buffer): GatewayMessage {
    const text = data.toString();
    if (data.length > SMALL_MESSAGE_BYTES && text.split(/[[{]/, MAX_BRACKETS + 2).length > MAX_BRACKETS + 1) {
      throw new MalformedMessage(`a large text message has over ${MAX_BRACKETS} arrays and objects`);
    }
    try {
      return this.#dialect.message.parse(JSON.parse(text));
    } catch {
      throw new MalformedMessage(`a text message is not in ${this.#dialect.vendor}'s JSON`);
    }
  }

  #receiveMessage({ streamId, stop, codec, wrongFormat, audio, chunk, mark, digit }: GatewayMessage): void {
    if (wrongFormat) {
      const { encoding, sampleRate } = this.input;
      const announced = JSON.stringify(wrongFormat.slice(0, 40));
      throw new MalformedMessage(`its audio is ${announced}, where the config has ${encoding} at ${sampleRate} Hz`);
    }
    if (codec) this.#decodeFrom(codec);
    // Every message names its stream, so a `start` that died with a worker is not missed.
    if (!this.#wording) this.#start(this.#dialect.binary ? '' : (streamId ?? this.#streamId));
    if (stop) this.#events.ended({ reason: 'caller_hung_up' });
    else if (!this.#wording) return;
    else if (audio !== undefined) this.#receiveAudio(audio, chunk);
    else if (mark !== undefined) this.#events.mark(mark);
    else if (digit !== undefined) this.#receiveDigit(digit);
  }

  #receiveDigit(digit: string): void {
    if (this.#keys) this.#keys.report(digit, 'message');
    else this.#events.digit(digit);
  }

  #decodeFrom(codec: CodecName): void {
    this.#decoder = { codec, decode: decoderFor(codec, this.input) };
  }

  #receiveAudio(payload: string, chunk: number | undefined): void {
    if (chunk && this.#reorder) this.#reorder.push(chunk, payload);
    else this.#hear(decodePayload(payload));
  }

  #hear(audio: Uint8Array): void {
    if (audio.length % this.#sampleBytes !== 0) throw new MalformedMessage('audio ends in half a sample');
    if (this.#keys) this.#keys.hear(audio);
    else if (!this.#decoder) this.#events.audio(audio);
    else {
      for (let at = 0; at < audio.length; at += MAX_DATAGRAM_BYTES) {
        this.#events.audio(this.#decoder.decode(audio.subarray(at, at + MAX_DATAGRAM_BYTES)));
      }
    }
  }

  #start(streamId: string | null): void {
    if (streamId === null) return;
    const { packing } = this.#dialect;
    const wording = this.#dialect.wording(streamId);
    const { digits } = wording;
    this.#streamId = streamId;
    this.#wording = wording;
    this.sendDigits = digits && ((pressed) => this.#wire.sendText(digits(pressed)));
    if (packing) {
      const packet = (audio: Uint8Array) => this.#sendAudio(audio);
      const mark = (name: string) => this.#sendMark(name);
      this.#packer = new Packer(this.output, packing, { packet, mark, timed: !wording.mark }, performance.now());
    }
    this.#events.started();
  }

  tick(now: number): void {
    this.#packer?.tick(now);
    this.#keys?.tick();
  }

  play(audio: Uint8Array): void {
    this.#keys?.played(audio);
    if (this.#packer) this.#packer.play(audio);
    else this.#sendAudio(audio);
  }

  mark(name: string): void {
    if (this.#packer) this.#packer.mark(name);
    else this.#sendMark(name);
  }

  clear(): void {
    this.#packer?.clear();
    if (this.#wording) this.#wire.sendText(this.#wording.clear);
  }

  #sendAudio(audio: Uint8Array): void {
    const envelope = this.#wording?.envelope;
    if (envelope) {
      const payload = Buffer.from(audio.buffer, audio.byteOffset, audio.byteLength).toString('base64');
      this.#wire.sendText(envelope[0] + payload + envelope[1]);
    } else this.#wire.sendBinary(audio);
  }

  #sendMark(name: string): void {
    if (this.#wording?.mark) this.#wire.sendText(this.#wording.mark(name));
    else this.#events.mark(name);
  }
}

/** A stream keeps the rate that it began with, whatever a restart makes of `sampleRate`. */
export function mediaIn(dialectAt: (sampleRate: number) => Dialect, sampleRate = 8000): GatewayMedia {
  const dialect = dialectAt(sampleRate);
  const frameBytes = byteLengthOf(dialect.format, 20);
  /** One 16-bit length in thousands. Shorter frames have 7-bit lengths, which noise would match too often. */
  const isAudioLength = (length: number) =>
    length >= frameBytes && length <= MAX_FRAMES_AT_ONCE * frameBytes && length % (frameBytes / 2) === 0;
  return {
    recognises: (binary, length, head) =>
      binary ? dialect.binary && isAudioLength(length) : OPENING.test(head.toString('latin1')),
    connect(wire, events, saved) {
      const state = (saved as State | null) ?? { streamId: null, sampleRate };
      const own = state.sampleRate === sampleRate ? dialect : dialectAt(state.sampleRate);
      return new DialectStream(own, wire, events, state);
    },
  };
}
