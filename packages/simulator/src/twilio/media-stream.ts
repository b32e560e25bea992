import { randomBytes } from 'node:crypto';
import { FRAME_MS } from '../caller/frame-clock.ts';
import { GatewaySocket, type SocketOptions } from '../caller/gateway-socket.ts';
import type { Frame, Handset } from '../caller/line.ts';

export interface StreamOptions extends SocketOptions {
  readonly url: string;
  readonly accountSid: string;
  readonly callSid: string;
  readonly parameters: Record<string, string>;
}

interface BotMessage {
  readonly event?: unknown;
  readonly streamSid?: unknown;
  readonly media?: { readonly payload?: unknown };
  readonly mark?: { readonly name?: unknown };
}

export function newSid(prefix: string): string {
  return prefix + randomBytes(16).toString('hex');
}

function parse(data: Buffer): BotMessage | null {
  try {
    return JSON.parse(data.toString());
  } catch {
    return null;
  }
}

/** One `<Stream>`. Keys are in the order that Twilio sends them, since servers have fast paths that rely on it. */
export class MediaStream {
  readonly socket: GatewaySocket;
  /** Settles when the socket has closed, with the reason if it never opened. */
  readonly closed: Promise<string | undefined>;
  readonly #options: StreamOptions;
  readonly #handset: Handset;
  readonly #streamSid = newSid('MZ');
  #open = false;
  #sequence = 0;
  #chunks = 0;

  constructor(options: StreamOptions, handset: Handset) {
    let close = (_: string | undefined) => {};
    this.closed = new Promise((resolve) => (close = resolve));
    this.#options = options;
    this.#handset = handset;
    this.socket = new GatewaySocket(options.url, options, {
      opened: () => this.#start(),
      message: (data, binary) => this.#receive(binary ? null : parse(data)),
      closed: (refusal) => {
        this.#disconnect();
        close(refusal);
      },
    });
  }

  send({ base64 }: Frame): void {
    if (!this.#open) return;
    const timestamp = this.#chunks++ * FRAME_MS;
    this.socket.send(
      `{"event":"media","sequenceNumber":"${++this.#sequence}","media":{"track":"inbound","chunk":"${this.#chunks}",` +
        `"timestamp":"${timestamp}","payload":"${base64}"},"streamSid":"${this.#streamSid}"}`,
    );
  }

  press(digit: string): void {
    const dtmf = { track: 'inbound_track', digit };
    this.#sendEvent({ event: 'dtmf', streamSid: this.#streamSid, sequenceNumber: this.#next(), dtmf });
  }

  stop(): void {
    const { accountSid, callSid } = this.#options;
    const stop = { accountSid, callSid };
    this.#sendEvent({ event: 'stop', sequenceNumber: this.#next(), stop, streamSid: this.#streamSid });
    this.#disconnect();
    this.socket.close();
  }

  #start(): void {
    const { accountSid, callSid, parameters } = this.#options;
    const streamSid = this.#streamSid;
    const mediaFormat = { encoding: 'audio/x-mulaw', sampleRate: 8000, channels: 1 };
    const start = { accountSid, streamSid, callSid, tracks: ['inbound'], mediaFormat, customParameters: parameters };
    this.#open = true;
    this.#sendEvent({ event: 'connected', protocol: 'Call', version: '1.0.0' });
    this.#sendEvent({ event: 'start', sequenceNumber: this.#next(), start, streamSid });
    this.#handset.connected();
  }

  #receive(message: BotMessage | null): void {
    if (!this.#open) return;
    const event = message?.streamSid === this.#streamSid ? message.event : undefined;
    const payload = message?.media?.payload;
    const name = message?.mark?.name;
    if (event === 'media' && typeof payload === 'string') this.#handset.play(Buffer.from(payload, 'base64'));
    else if (event === 'mark' && typeof name === 'string') this.#handset.mark(() => this.#echoMark(name));
    else if (event === 'clear') this.#handset.clear();
    else this.#handset.warned("31951: not a media, mark or clear message with this stream's streamSid");
  }

  #echoMark(name: string): void {
    this.#sendEvent({ event: 'mark', sequenceNumber: this.#next(), streamSid: this.#streamSid, mark: { name } });
  }

  #disconnect(): void {
    if (!this.#open) return;
    this.#open = false;
    this.#handset.disconnected();
  }

  #next(): string {
    return String(++this.#sequence);
  }

  #sendEvent(event: object): void {
    if (this.#open) this.socket.send(JSON.stringify(event));
  }
}
