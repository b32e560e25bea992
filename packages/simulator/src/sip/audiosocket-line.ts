import { randomUUID } from 'node:crypto';
import { connect, type Socket } from 'node:net';
import { urlToHttpOptions } from 'node:url';
import { Converter, pcm16, TELEPHONE } from '@trunkline/audio';
import type { CallerEnding, CallerLine, Dialer, Frame, Handset } from '../caller/line.ts';
import { callWebhook } from '../gateways/webhook.ts';
import { pacedPlayout } from './playout.ts';

export interface AudioSocketOptions {
  /** The query of a dialplan that asks before each connection, such as `{from, to}`. Default: connect once. */
  readonly ask?: Record<string, string>;
}

const SLIN = pcm16(8000);

function frameOf(type: number, payload: Uint8Array): Buffer {
  return Buffer.concat([Buffer.of(type, payload.length >> 8, payload.length & 0xff), payload]);
}

/** One call as Asterisk's AudioSocket application makes it, under the dialplan in the manual. */
class AudioSocketLine implements CallerLine {
  /** This UUID is Trunkline's id for the call if the dialplan asks first, and otherwise the parameter `uuid`. */
  readonly callId = randomUUID();
  readonly #handset: Handset;
  readonly #toLine = new Converter(TELEPHONE, SLIN);
  readonly #hungUp = new AbortController();
  #socket: Socket | undefined;

  constructor(address: () => string, { ask }: AudioSocketOptions, handset: Handset) {
    this.#handset = handset;
    void (ask ? this.#follow(address, ask) : this.#stream(new URL(address())))
      .catch((error: Error): CallerEnding => ({ reason: 'failed', detail: error.message }))
      .then((ending) => handset.ended(this.#hungUp.signal.aborted ? { reason: 'caller_hung_up' } : ending));
  }

  send({ audio }: Frame): void {
    this.sendBytes(frameOf(0x10, this.#toLine.push(audio)));
  }

  press(digit: string): void {
    this.sendBytes(frameOf(0x03, Buffer.from(digit)));
  }

  sendRaw(message: string | Uint8Array): void {
    this.sendBytes(Buffer.from(message));
  }

  sendBytes(bytes: Uint8Array): void {
    if (this.#socket?.writable) this.#socket.write(bytes);
  }

  hangUp(): void {
    this.#hungUp.abort();
    this.#socket?.destroy();
  }

  async #follow(address: () => string, query: Record<string, string>): Promise<CallerEnding> {
    const { signal } = this.#hungUp;
    while (!signal.aborted) {
      const url = new URL(address());
      const question = `http://${url.host}/${this.callId}?${new URLSearchParams(query)}`;
      const { body } = await callWebhook({ url: question, headers: {} }, signal);
      const [word, detail] = body.split('|');
      if (word === 'transfer') return { reason: 'transferred', detail };
      if (word !== 'connect') return word === 'hangup' ? { reason: 'hung_up' } : { reason: 'rejected', detail: word };
      if (!signal.aborted) await this.#stream(url);
    }
    return { reason: 'caller_hung_up' };
  }

  #stream(url: URL): Promise<CallerEnding> {
    const play = pacedPlayout(this.#handset);
    const fromLine = new Converter(SLIN, TELEPHONE);
    const socket = connect({ host: urlToHttpOptions(url).hostname ?? '', port: Number(url.port), noDelay: true });
    this.#socket = socket;
    this.sendBytes(frameOf(0x01, Buffer.from(this.callId.replaceAll('-', ''), 'hex')));
    let bytes = Buffer.alloc(0);
    socket.on('connect', () => this.#handset.connected());
    return new Promise((resolve, reject) => {
      socket.on('error', reject);
      socket.on('close', () => {
        this.#handset.disconnected();
        resolve({ reason: 'hung_up' });
      });
      socket.on('data', (chunk: Buffer) => {
        bytes = Buffer.concat([bytes, chunk]);
        while (bytes.length >= 3 && bytes.length >= 3 + bytes.readUInt16BE(1)) {
          const [type] = bytes;
          const payload = bytes.subarray(3, 3 + bytes.readUInt16BE(1));
          bytes = bytes.subarray(3 + payload.length);
          if (type === 0x10 && payload.length > 0) play(fromLine.push(payload));
          else socket.destroy(type === 0 ? undefined : new Error(`Asterisk fails on a frame of type ${type}`));
        }
      });
    });
  }
}

/** `address` is such as `tcp://127.0.0.1:9092`; a function is asked before each connection, like a load balancer. */
export function audioSocketDialer(address: string | (() => string), options: AudioSocketOptions = {}): Dialer {
  return (handset) => new AudioSocketLine(typeof address === 'string' ? () => address : address, options, handset);
}
