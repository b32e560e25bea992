import { connect, type Socket } from 'node:net';
import { ProviderError } from '@trunkline/core';
import { WebSocket } from 'ws';
import { type InferenceReply, MAX_MESSAGE_BYTES, PROTOCOL, packMessage, unpackMessage } from './messages.ts';
import type { InferenceAddress } from './settings.ts';
import { TOKEN_VARIABLE } from './token.ts';

/** Long enough for a crashed inference process to be replaced. */
const CONNECT_FOR_MS = 2000;
const RETRY_MS = 100;
const PING_MS = 5000;
/** The limit is long because loading a model blocks the inference process for seconds. */
const SILENCE_LIMIT_MS = 60_000;

export interface PendingRequest {
  onPart(payload: Buffer): void;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** One connection and its pending requests. The connection keeps the process alive only while a request is pending. */
export class InferenceConnection {
  readonly #address: InferenceAddress;
  readonly #exchanges = new Map<number, PendingRequest>();
  readonly #unsent = new Map<number, Buffer>();
  readonly #giveUpAt = performance.now() + CONNECT_FOR_MS;
  #webSocket: WebSocket;
  #socket: Socket | undefined;
  #timer: NodeJS.Timeout | undefined;
  #lastMessageAt = 0;
  #nextId = 0;
  #closed = false;

  constructor(address: InferenceAddress) {
    this.#address = address;
    this.#webSocket = this.#dial();
  }

  get closed(): boolean {
    return this.#closed;
  }

  /** Returns a function that cancels the request. */
  send(request: object, payload: Uint8Array | undefined, exchange: PendingRequest): () => void {
    const id = this.#nextId++;
    const message = packMessage({ id, request }, payload);
    if (message.length > MAX_MESSAGE_BYTES) {
      throw new ProviderError(`A request to a local model may hold at most ${MAX_MESSAGE_BYTES} bytes`);
    }
    this.#exchanges.set(id, exchange);
    this.#socket?.ref();
    if (this.#webSocket.readyState === WebSocket.OPEN) this.#webSocket.send(message);
    else this.#unsent.set(id, message);
    return () => {
      if (this.#forget(id) && !this.#unsent.delete(id)) this.#webSocket.send(packMessage({ id }));
    };
  }

  close(error: ProviderError): void {
    if (this.#closed) return;
    this.#closed = true;
    clearTimeout(this.#timer);
    this.#webSocket.terminate();
    for (const exchange of this.#exchanges.values()) exchange.reject(error);
    this.#exchanges.clear();
  }

  #dial(): WebSocket {
    const webSocket = openWebSocket(this.#address);
    let problem = 'it closed the connection';
    webSocket.on('error', (error) => {
      problem = error.message;
    });
    webSocket.on('unexpected-response', (_, { statusCode }) => this.close(refusal(statusCode)));
    webSocket.on('upgrade', ({ socket }) => {
      this.#socket = socket;
    });
    webSocket.on('open', () => this.#opened());
    webSocket.on('pong', () => {
      this.#lastMessageAt = performance.now();
    });
    webSocket.on('message', (message: Buffer) => this.#receive(message));
    webSocket.on('close', () => {
      if (this.#closed) return;
      if (this.#socket || performance.now() > this.#giveUpAt) {
        this.close(new ProviderError(`The inference process is out of reach: ${problem}`));
      } else {
        this.#timer = setTimeout(() => {
          this.#webSocket = this.#dial();
        }, RETRY_MS);
      }
    });
    return webSocket;
  }

  #opened(): void {
    for (const message of this.#unsent.values()) this.#webSocket.send(message);
    this.#unsent.clear();
    if (this.#exchanges.size === 0) this.#socket?.unref();
    this.#lastMessageAt = performance.now();
    this.#timer = setInterval(() => {
      if (performance.now() - this.#lastMessageAt < SILENCE_LIMIT_MS) this.#webSocket.ping();
      else this.close(new ProviderError('The inference process stopped answering'));
    }, PING_MS).unref();
  }

  #receive(message: Buffer): void {
    try {
      const { header, payload } = unpackMessage(message);
      const { id, reply } = header as { id: number; reply: InferenceReply };
      if (reply.type === 'part') this.#exchanges.get(id)?.onPart(payload);
      else if (reply.type === 'done') this.#forget(id)?.resolve(reply.result);
      else this.#forget(id)?.reject(new ProviderError(reply.message, { fatal: reply.fatal }));
    } catch (cause) {
      this.close(new ProviderError('The inference process sent a malformed message', { cause }));
    }
  }

  #forget(id: number): PendingRequest | undefined {
    const exchange = this.#exchanges.get(id);
    this.#exchanges.delete(id);
    if (this.#exchanges.size === 0) this.#socket?.unref();
    return exchange;
  }
}

function openWebSocket(address: InferenceAddress): WebSocket {
  const options = { perMessageDeflate: false, handshakeTimeout: SILENCE_LIMIT_MS };
  if (typeof address === 'string') {
    return new WebSocket('ws://localhost', PROTOCOL, { ...options, createConnection: () => connect(address) });
  }
  const authorization = `Bearer ${address.token ?? ''}`;
  return new WebSocket(address.url, PROTOCOL, { ...options, headers: { authorization } });
}

const REFUSALS: Record<number, string> = {
  401: `The inference server refused the token. Set inference.token or ${TOKEN_VARIABLE} to the one that it was started with.`,
  426: 'The inference server speaks another version of the protocol. Run the same Trunkline on both machines.',
};

function refusal(status = 0): ProviderError {
  const known = REFUSALS[status];
  return new ProviderError(known ?? `The inference server's address answered ${status}`, {
    fatal: known !== undefined,
  });
}
