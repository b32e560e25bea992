import type { IncomingMessage } from 'node:http';
import type { ProviderError } from '@trunkline/conversation';
import WebSocket from 'ws';
import type { Endpoint } from './endpoint.ts';
import { neverOpen, openInTurn, openNow } from './opening-queue.ts';

// Deadlines count the beats of one shared timer, so a stalled event loop condemns no connection.
const BEAT_MS = 500;
const QUEUE_BEATS = 2;
const HANDSHAKE_BEATS = 8;
const PING_AFTER_BEATS = 10;
const PONG_BEATS = 5;
/** Half a minute of 16 kHz PCM fits. */
const MAX_UNSENT_BYTES = 2 ** 20;
const MAX_REFUSAL_LENGTH = 4096;
const OPTIONS = { perMessageDeflate: false, maxPayload: 4 * 2 ** 20, closeTimeout: 1000 };

export interface SocketDialect {
  /** Sent when nothing else has been for `afterMs`. */
  readonly keepAlive?: { readonly message: string; readonly afterMs: number };
  /** Tells the service that no more is coming. */
  readonly farewell?: string;
  /** Whether connecting again would end the same way. */
  isFatalClose(code: number, reason: string): boolean;
}

export interface SocketListener<Message> {
  /** May throw a `ProviderError` to end the connection. */
  message(message: Message): void;
  binary?(data: Buffer): void;
  /** Called at most once, and never after `close`. */
  failed(error: ProviderError): void;
}

const beating = new Set<{ beat(): void }>();
let heart: NodeJS.Timeout | undefined;

/** A WebSocket to a hosted service, with deadlines, a heartbeat and a bound on what waits to be sent. */
export class ServiceSocket<Message> {
  readonly #endpoint: Endpoint;
  readonly #dialect: SocketDialect;
  readonly #listener: SocketListener<Message>;
  readonly #url: URL;
  #socket: WebSocket | undefined;
  /** Until the handshake is done. */
  #early: (string | Uint8Array)[] | undefined = [];
  #earlyBytes = 0;
  #unheardBeats = 0;
  #unsentBeats = 0;
  #over = false;

  constructor(endpoint: Endpoint, url: URL, dialect: SocketDialect, listener: SocketListener<Message>) {
    this.#endpoint = endpoint;
    this.#dialect = dialect;
    this.#listener = listener;
    this.#url = url;
    beating.add(this);
    heart ??= setInterval(() => {
      for (const socket of beating) socket.beat();
    }, BEAT_MS).unref();
    openInTurn(this.#connect);
  }

  get open(): boolean {
    return !this.#early && !this.#over;
  }

  send(data: string | Uint8Array): void {
    // Deepgram takes an empty message for the end of the stream.
    if (this.#over || data.length === 0) return;
    this.#unsentBeats = 0;
    if (this.#earlyBytes + (this.#socket?.bufferedAmount ?? 0) > MAX_UNSENT_BYTES) {
      queueMicrotask(() => this.#fail(this.#endpoint.error('stopped taking what it is sent')));
    } else if (this.#early) {
      this.#early.push(data);
      this.#earlyBytes += data.length;
    } else this.#socket?.send(data);
  }

  /** Connects ahead of its turn, since a caller is about to wait on it. */
  hurry(): void {
    openNow(this.#connect);
  }

  /** Sends something that a caller waits on, and checks the connection if no answer comes soon. */
  ask(data: string): void {
    this.hurry();
    if (!this.#early) this.#unheardBeats = Math.max(this.#unheardBeats, PING_AFTER_BEATS - 2);
    this.send(data);
  }

  close(): void {
    if (!this.#finish()) return;
    if (!this.#early && this.#dialect.farewell) this.#socket?.send(this.#dialect.farewell);
    this.#socket?.close(1000);
  }

  beat(): void {
    this.#unheardBeats++;
    if (this.#early) {
      if (this.#unheardBeats > QUEUE_BEATS) this.hurry();
      if (this.#unheardBeats > HANDSHAKE_BEATS) this.#fail(this.#endpoint.error('did not answer the handshake'));
      return;
    }
    const { keepAlive } = this.#dialect;
    if (keepAlive && ++this.#unsentBeats * BEAT_MS >= keepAlive.afterMs) this.send(keepAlive.message);
    if (this.#unheardBeats === PING_AFTER_BEATS) this.#socket?.ping();
    if (this.#unheardBeats >= PING_AFTER_BEATS + PONG_BEATS)
      this.#fail(this.#endpoint.error('stopped answering pings'));
  }

  readonly #connect = (): void => {
    try {
      this.#dial();
    } catch (error) {
      // A key with a character that no header may hold, say.
      queueMicrotask(() => this.#fail(this.#endpoint.unreachable(error as Error)));
    }
  };

  #dial(): void {
    const endpoint = this.#endpoint;
    this.#socket = new WebSocket(this.#url, { ...OPTIONS, headers: endpoint.headers })
      .on('open', () => this.#opened())
      .on('message', (data: Buffer, binary) => this.#received(data, binary))
      .on('pong', () => (this.#unheardBeats = 0))
      .on('unexpected-response', (_request, response) => this.#refused(response))
      .on('error', (error) => this.#fail(endpoint.unreachable(error)))
      .on('close', (code, reason) => {
        if (this.#over) return;
        this.#fail(
          endpoint.error(`closed the connection (${`${code} ${reason}`.trim()})`, {
            fatal: this.#dialect.isFatalClose(code, String(reason)),
          }),
        );
      });
  }

  #opened(): void {
    const early = this.#early ?? [];
    this.#early = undefined;
    this.#earlyBytes = 0;
    this.#unheardBeats = 0;
    for (const data of early) this.#socket?.send(data);
  }

  #received(data: Buffer, binary: boolean): void {
    if (this.#over) return;
    this.#unheardBeats = 0;
    try {
      if (binary) this.#listener.binary?.(data);
      else this.#listener.message(JSON.parse(data.toString()));
    } catch (error) {
      this.#fail(this.#endpoint.unreadable(error));
    }
  }

  #refused(response: IncomingMessage): void {
    let body = '';
    const fail = () =>
      this.#fail(this.#endpoint.refusal(response.statusCode ?? 500, body, response.headers['retry-after']));
    response.setEncoding('utf8').on('end', fail).on('error', fail);
    response.on('data', (text) => {
      body += text;
      if (body.length > MAX_REFUSAL_LENGTH) fail();
    });
  }

  #fail(error: ProviderError): void {
    if (!this.#finish()) return;
    this.#socket?.terminate();
    this.#listener.failed(error);
  }

  #finish(): boolean {
    if (this.#over) return false;
    this.#over = true;
    neverOpen(this.#connect);
    beating.delete(this);
    if (beating.size === 0) {
      clearInterval(heart);
      heart = undefined;
    }
    return true;
  }
}
