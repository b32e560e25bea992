import { TELEPHONE } from '@trunkline/audio';
import type { Json } from '@trunkline/conversation';
import { z } from 'zod';
import { type GatewayMedia, type LineEvents, MalformedMessage, type MediaStream, type Wire } from '../gateway.ts';

const MEDIA_PREFIX = '{"event":"media"';
const PAYLOAD_KEY = '"payload":"';

const envelope = z.object({
  event: z.string(),
  streamSid: z.string().max(128).optional(),
  start: z
    .object({
      streamSid: z.string().max(128),
      mediaFormat: z
        .object({ encoding: z.literal('audio/x-mulaw'), sampleRate: z.coerce.number().pipe(z.literal(8000)) })
        .optional(),
    })
    .optional(),
  media: z.object({ payload: z.string() }).optional(),
  mark: z.object({ name: z.string() }).optional(),
  dtmf: z.object({ digit: z.string().regex(/^[\d*#A-D]$/) }).optional(),
});

/** Shared by every call: a frame's audio is consumed before the next is decoded. */
const decoded = Buffer.allocUnsafeSlow(64 * 1024);
const USUAL_FRAME = decoded.subarray(0, 160);

function decodePayload(base64: string): Uint8Array {
  const length = decoded.write(base64, 'base64');
  return length === USUAL_FRAME.length ? USUAL_FRAME : decoded.subarray(0, length);
}

function parse(data: Buffer): z.output<typeof envelope> {
  try {
    return envelope.parse(JSON.parse(data.toString()));
  } catch {
    throw new MalformedMessage('not a Twilio Media Streams message');
  }
}

class TwilioStream implements MediaStream {
  readonly input = TELEPHONE;
  readonly output = TELEPHONE;
  readonly leadMs = 300;
  readonly canTransfer = true;
  readonly #wire: Wire;
  readonly #events: LineEvents;
  #streamSid: string | null;
  /** `"streamSid":"…"`, ready to send. Empty until the stream has started. */
  #address = '';

  constructor(wire: Wire, events: LineEvents, state: Json) {
    this.#wire = wire;
    this.#events = events;
    this.#streamSid = typeof state === 'string' ? state : null;
  }

  get state(): Json {
    return this.#streamSid;
  }

  receive(data: Buffer, binary: boolean): void {
    if (binary) throw new MalformedMessage('Twilio sends no binary messages');
    if (this.#address && this.#receiveMediaQuickly(data)) return;

    const message = parse(data);
    // Every message names its stream, so a `start` that died with a worker is not missed.
    if (!this.#address) this.#start(message.start?.streamSid ?? message.streamSid ?? this.#streamSid);
    if (message.event === 'stop') this.#events.ended({ reason: 'caller_hung_up' });
    else if (!this.#address) return;
    else if (message.media) this.#events.audio(decodePayload(message.media.payload));
    else if (message.mark) this.#events.mark(message.mark.name);
    else if (message.dtmf) this.#events.digit(message.dtmf.digit);
  }

  /** Reads the 50 media messages a second without parsing them; false if this one needs a parser. */
  #receiveMediaQuickly(data: Buffer): boolean {
    const text = data.toString('latin1');
    const keyAt = text.startsWith(MEDIA_PREFIX) ? text.indexOf(PAYLOAD_KEY) : -1;
    if (keyAt < 0) return false;
    const from = keyAt + PAYLOAD_KEY.length;
    const to = text.indexOf('"', from);
    if (to < 0 || text.includes('\\', from)) return false;
    this.#events.audio(decodePayload(text.slice(from, to)));
    return true;
  }

  #start(streamSid: string | null): void {
    if (streamSid === null) return;
    this.#streamSid = streamSid;
    this.#address = `"streamSid":${JSON.stringify(streamSid)}`;
    this.#events.started();
  }

  play(audio: Uint8Array): void {
    const payload = Buffer.from(audio.buffer, audio.byteOffset, audio.byteLength).toString('base64');
    this.#wire.sendText(`{"event":"media",${this.#address},"media":{"payload":"${payload}"}}`);
  }

  clear(): void {
    this.#wire.sendText(`{"event":"clear",${this.#address}}`);
  }

  mark(name: string): void {
    this.#wire.sendText(`{"event":"mark",${this.#address},"mark":{"name":${JSON.stringify(name)}}}`);
  }
}

export const twilioMedia: GatewayMedia = {
  recognises: (binary, _length, head) => !binary && /^\{\s*"(event|sequenceN|streamSid)/.test(head.toString('latin1')),
  connect: (wire, events, state) => new TwilioStream(wire, events, state),
};
