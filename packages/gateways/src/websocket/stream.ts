import { type AudioFormat, byteLengthOf, bytesPerSample } from '@trunkline/audio';
import { type CodecName, type Coder, decoderFor, MAX_DATAGRAM_BYTES } from '@trunkline/sip';
import { DtmfReceiver, type DtmfState } from '../dtmf-receiver.ts';
import {
  type LineEvents,
  MalformedMessage,
  type MediaStream,
  type WebSocketMedia,
  type WebSocketMediaParams,
  type WebSocketWriter,
} from '../media.ts';
import { Packetizer } from './packetizer.ts';
import type { GatewayMessage, Serializer, StreamProtocol } from './protocol.ts';
import { ReorderBuffer } from './reorder-buffer.ts';

const MEDIA_EVENT = '"event":"media"';
const PAYLOAD_KEY = '"payload":"';
const CHUNK = /"chunk":"?(\d+)/;
/** Only audio needs a larger message. A large message of arrays and objects would stall the parser. */
const SMALL_MESSAGE_BYTES = 4096;
const MAX_BRACKETS = 256;
const LEAD_MS = 300;
/** The JSON keys with which the gateways' messages start. */
const OPENING = /^\{\s*"(event|sequence|stream|media|extra_head|dtmf|occurred_at|name"|type"|digit|channel_id)/;
/** Audio piles up into one message while a gateway's socket is busy. */
const MAX_FRAMES_AT_ONCE = 10;

/** Every call shares this buffer, because a frame's audio is consumed before the next frame is decoded. */
const decoded = Buffer.allocUnsafeSlow(64 * 1024);
const COMMON_FRAME = decoded.subarray(0, 160);

function decodePayload(base64: string): Uint8Array {
  const length = decoded.write(base64, 'base64');
  return length === COMMON_FRAME.length ? COMMON_FRAME : decoded.subarray(0, length);
}

type State = {
  readonly streamId: string | null;
  readonly sampleRate: number;
  readonly codec?: CodecName;
  readonly keys?: DtmfState;
};

/** One call's media stream over a WebSocket, in any `StreamProtocol`. */
class WebSocketStream implements MediaStream<WebSocketMediaParams> {
  // Every frame reads the next six fields, so they are declared together to lie close in memory.
  /** True once a stream whose audio is base64 in JSON has started. */
  #fastPath = false;
  readonly #reorder: ReorderBuffer | undefined;
  readonly #sampleBytes: number;
  readonly #dtmf: DtmfReceiver | undefined;
  /** Set if the caller's audio does not come in the protocol's format. */
  #decoder: { readonly codec: CodecName; readonly decode: Coder } | undefined;
  readonly #events: LineEvents;

  readonly input: AudioFormat;
  readonly output: AudioFormat;
  readonly leadMs: number;
  readonly pace: ((now: number) => void) | undefined;
  canTransfer = true;
  sendDigits: ((digits: string) => void) | undefined;
  readonly #protocol: StreamProtocol;
  readonly #writer: WebSocketWriter;
  #streamId: string | null;
  /** The serializer is set once the stream has started. */
  #serializer: Serializer | undefined;
  #packetizer: Packetizer | undefined;

  constructor(
    protocol: StreamProtocol,
    writer: WebSocketWriter,
    events: LineEvents,
    { streamId, codec, keys = null }: State,
  ) {
    this.input = this.output = protocol.format;
    // Audio that waits here to fill a packet is not yet at the gateway, so the lead grows by one packet.
    this.leadMs = LEAD_MS + (protocol.packetSizes?.minMs ?? 0);
    this.pace = protocol.packetSizes && ((now) => this.#packetizer?.tick(now));
    this.#protocol = protocol;
    this.#writer = writer;
    this.#events = events;
    this.#streamId = streamId;
    this.#sampleBytes = bytesPerSample(protocol.format);
    this.#reorder = protocol.unordered
      ? new ReorderBuffer((payload) => this.#deliverAudio(decodePayload(payload)))
      : undefined;
    this.#dtmf = protocol.inBandKeys ? new DtmfReceiver(protocol.format, events, keys) : undefined;
    if (codec) this.#decodeFrom(codec);
  }

  get state(): State {
    const codec = this.#decoder?.codec;
    const keys = this.#dtmf?.state;
    return {
      streamId: this.#streamId,
      sampleRate: this.input.sampleRate,
      ...(codec && { codec }),
      ...(keys && { keys }),
    };
  }

  setMediaParams({ canTransfer }: WebSocketMediaParams): void {
    this.canTransfer = canTransfer;
  }

  receive(data: Buffer, binary: boolean): void {
    if (binary) {
      if (!this.#protocol.binary) throw new MalformedMessage(`${this.#protocol.vendor} sends no binary messages`);
      if (!this.#serializer) this.#start('');
      this.#deliverAudio(data);
    } else if (!this.#fastPath || !this.#receiveMediaFastPath(data)) this.#receiveMessage(this.#parse(data));
  }

  /** Reads a media message (50 come each second) without `JSON.parse`. Returns false for other messages. */
  #receiveMediaFastPath(data: Buffer): boolean {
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
      return this.#protocol.message.parse(JSON.parse(text));
    } catch {
      throw new MalformedMessage(`a text message is not in ${this.#protocol.vendor}'s JSON`);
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
    if (!this.#serializer) this.#start(this.#protocol.binary ? '' : (streamId ?? this.#streamId));
    if (stop) this.#events.ended({ reason: 'caller_hung_up' });
    else if (!this.#serializer) return;
    else if (audio !== undefined) this.#receiveAudio(audio, chunk);
    else if (mark !== undefined) this.#events.mark(mark);
    else if (digit !== undefined) this.#receiveDigit(digit);
  }

  #receiveDigit(digit: string): void {
    if (this.#dtmf) this.#dtmf.report(digit, 'message');
    else this.#events.digit(digit);
  }

  #decodeFrom(codec: CodecName): void {
    this.#decoder = { codec, decode: decoderFor(codec, this.input) };
  }

  #receiveAudio(payload: string, chunk: number | undefined): void {
    if (chunk && this.#reorder) this.#reorder.push(chunk, payload);
    else this.#deliverAudio(decodePayload(payload));
  }

  #deliverAudio(audio: Uint8Array): void {
    if (audio.length % this.#sampleBytes !== 0) throw new MalformedMessage('audio ends in half a sample');
    if (this.#dtmf) this.#dtmf.receiveAudio(audio);
    else if (!this.#decoder) this.#events.audio(audio);
    else {
      for (let at = 0; at < audio.length; at += MAX_DATAGRAM_BYTES) {
        this.#events.audio(this.#decoder.decode(audio.subarray(at, at + MAX_DATAGRAM_BYTES)));
      }
    }
  }

  #start(streamId: string | null): void {
    if (streamId === null) return;
    const { packetSizes } = this.#protocol;
    const serializer = this.#protocol.serializer(streamId);
    const { digits } = serializer;
    this.#streamId = streamId;
    this.#serializer = serializer;
    this.#fastPath = serializer.envelope !== undefined;
    this.sendDigits = digits && ((pressed) => this.#writer.sendText(digits(pressed)));
    if (packetSizes) {
      const packet = (audio: Uint8Array) => this.#sendAudio(audio);
      const mark = (name: string) => this.#sendMark(name);
      this.#packetizer = new Packetizer(
        this.output,
        packetSizes,
        { packet, mark, timed: !serializer.mark },
        performance.now(),
      );
    }
    this.#events.started();
  }

  tick(_now: number, ticks = 1): void {
    this.#dtmf?.tick(false, ticks);
  }

  play(audio: Uint8Array): void {
    this.#dtmf?.played(audio);
    if (this.#packetizer) this.#packetizer.play(audio);
    else this.#sendAudio(audio);
  }

  mark(name: string): void {
    if (this.#packetizer) this.#packetizer.mark(name);
    else this.#sendMark(name);
  }

  clear(): void {
    this.#packetizer?.clear();
    if (this.#serializer) this.#writer.sendText(this.#serializer.clear);
  }

  #sendAudio(audio: Uint8Array): void {
    const envelope = this.#serializer?.envelope;
    if (envelope) {
      const payload = Buffer.from(audio.buffer, audio.byteOffset, audio.byteLength).toString('base64');
      this.#writer.sendText(envelope[0] + payload + envelope[1]);
    } else this.#writer.sendBinary(audio);
  }

  #sendMark(name: string): void {
    if (this.#serializer?.mark) this.#writer.sendText(this.#serializer.mark(name));
    else this.#events.mark(name);
  }
}

/** A stream keeps its first sample rate, even if a restart changes `sampleRate`. */
export function webSocketMedia(protocolAt: (sampleRate: number) => StreamProtocol, sampleRate = 8000): WebSocketMedia {
  const protocol = protocolAt(sampleRate);
  const frameBytes = byteLengthOf(protocol.format, 20);
  /** Few 16-bit lengths match. Shorter frames have 7-bit lengths, which noise would match too often. */
  const isAudioLength = (length: number) =>
    length >= frameBytes && length <= MAX_FRAMES_AT_ONCE * frameBytes && length % (frameBytes / 2) === 0;
  return {
    transport: 'websocket',
    recognises: (binary, length, head) =>
      binary ? protocol.binary && isAudioLength(length) : OPENING.test(head.toString('latin1')),
    connect(writer, events, saved) {
      const state = (saved as State | null) ?? { streamId: null, sampleRate };
      const own = state.sampleRate === sampleRate ? protocol : protocolAt(state.sampleRate);
      return new WebSocketStream(own, writer, events, state);
    },
  };
}
