import type { ProviderError, ProviderErrorOptions } from '@trunkline/core';
import type WebSocket from 'ws';
import type { Endpoint } from './endpoint.ts';
import { openSocket } from './handshake.ts';
import type { Opening } from './opening-queue.ts';

// Deadlines count the beats of one shared timer, so a stalled event loop condemns no connection.
const BEAT_MS = 500;
const QUEUE_BEATS = 2;
const HANDSHAKE_BEATS = 8;
const PING_AFTER_BEATS = 10;
const PONG_BEATS = 5;
/** Half a minute of 16 kHz PCM fits. */
const MAX_UNSENT_BYTES = 2 ** 20;

export interface SocketDialect {
  /** Sent when nothing else has been for `afterMs`. */
  readonly keepAlive?: { readonly message: string; readonly afterMs: number };
  /** Tells the service that no more is coming. */
  readonly farewell?: string;
  /** Whether connecting again would end the same way. */
  isFatalClose(code: number, reason: string): boolean;
  /** Whether the account is over a limit that will pass. Such a close is never fatal. */
  isRateLimit?(code: number, reason: string): boolean;
  /** The service takes every handshake, and then accepts the session with its first message or refuses it. */
  readonly greets?: boolean;
  /** The server loads its model before its first message, and answers no ping meanwhile. Its user sets that deadline. */
  readonly blocksUntilReady?: boolean;
}

/** What a close code and its reason mean. Some services send the same pair in an error message first. */
export function classifyClose(dialect: SocketDialect, code: number, reason: string): ProviderErrorOptions {
  const rateLimited = dialect.isRateLimit?.(code, reason) ?? false;
  return { rateLimited, fatal: !rateLimited && dialect.isFatalClose(code, reason) };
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
  readonly #opening: Opening;
  /** Once the handshake is done. Until then, what is sent waits in `#early`. */
  #socket: WebSocket | undefined;
  readonly #early: (string | Uint8Array)[] = [];
  #earlyBytes = 0;
  #unheardBeats = 0;
  #unsentBeats = 0;
  #over = false;
  #failure: ProviderError | undefined;
  /** The service has shown that it took the session. */
  #accepted = false;
  /** Those who wait for that. */
  readonly #waiting: { resolve(): void; reject(error: ProviderError): void }[] = [];
  #waitedBeats = 0;

  constructor(endpoint: Endpoint, url: URL, dialect: SocketDialect, listener: SocketListener<Message>) {
    this.#endpoint = endpoint;
    this.#dialect = dialect;
    this.#listener = listener;
    beating.add(this);
    heart ??= setInterval(() => {
      for (const socket of beating) socket.beat();
    }, BEAT_MS).unref();
    this.#opening = openSocket(endpoint, url, {
      opened: (socket) => this.#opened(socket),
      failed: (error) => this.#fail(error),
    });
  }

  get open(): boolean {
    return this.#socket !== undefined && !this.#over;
  }

  /** A service that sends no greeting is pinged, which also finds one that closes straight after the handshake. */
  accepted(): Promise<void> {
    if (this.#over) return Promise.reject(this.#whyOver());
    if (this.#accepted) return Promise.resolve();
    if (!this.#dialect.greets) this.#socket?.ping();
    return new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
  }

  send(data: string | Uint8Array): void {
    // Deepgram takes an empty message for the end of the stream.
    if (this.#over || data.length === 0) return;
    this.#unsentBeats = 0;
    const socket = this.#socket;
    if ((socket ? socket.bufferedAmount : this.#earlyBytes) > MAX_UNSENT_BYTES) {
      queueMicrotask(() => this.#fail(this.#endpoint.error('stopped taking what it is sent')));
    } else if (socket) socket.send(data);
    else {
      this.#early.push(data);
      this.#earlyBytes += data.length;
    }
  }

  /** Connects ahead of its turn, since a caller is about to wait on it. */
  hurry(): void {
    this.#opening.hurry();
  }

  /** Sends something that a caller waits on, and checks the connection if no answer comes soon. */
  ask(data: string): void {
    this.hurry();
    if (this.#socket) this.#unheardBeats = Math.max(this.#unheardBeats, PING_AFTER_BEATS - 2);
    this.send(data);
  }

  close(): void {
    if (!this.#finish()) return;
    if (!this.#socket) {
      this.#opening.cancel();
      return;
    }
    if (this.#dialect.farewell) this.#socket.send(this.#dialect.farewell);
    this.#socket.close(1000);
  }

  beat(): void {
    this.#unheardBeats++;
    if (!this.#socket) {
      if (this.#unheardBeats > QUEUE_BEATS) this.hurry();
      if (this.#unheardBeats > HANDSHAKE_BEATS) this.#fail(this.#endpoint.error('did not answer the handshake'));
      return;
    }
    if (this.#waiting.length > 0 && ++this.#waitedBeats > HANDSHAKE_BEATS)
      this.#fail(this.#endpoint.error('did not begin the session'));
    const { keepAlive, blocksUntilReady } = this.#dialect;
    if (blocksUntilReady && !this.#accepted) return;
    if (keepAlive && ++this.#unsentBeats * BEAT_MS >= keepAlive.afterMs) this.send(keepAlive.message);
    if (this.#unheardBeats === PING_AFTER_BEATS) this.#socket.ping();
    if (this.#unheardBeats >= PING_AFTER_BEATS + PONG_BEATS)
      this.#fail(this.#endpoint.error('stopped answering pings'));
  }

  #opened(socket: WebSocket): void {
    this.#socket = socket
      .on('message', (data: Buffer, binary) => this.#received(data, binary))
      .on('pong', () => this.#ponged())
      .on('close', (code, reason) => this.#closed(code, String(reason)));
    this.#unheardBeats = 0;
    for (const data of this.#early.splice(0)) socket.send(data);
    if (this.#waiting.length > 0 && !this.#dialect.greets) socket.ping();
  }

  #ponged(): void {
    this.#unheardBeats = 0;
    if (!this.#dialect.greets) this.#accept();
  }

  #accept(): void {
    this.#accepted = true;
    for (const { resolve } of this.#waiting.splice(0)) resolve();
  }

  #received(data: Buffer, binary: boolean): void {
    if (this.#over) return;
    this.#unheardBeats = 0;
    try {
      if (binary) this.#listener.binary?.(data);
      else this.#listener.message(JSON.parse(data.toString()));
      if (!this.#accepted) this.#accept();
    } catch (error) {
      this.#fail(this.#endpoint.unreadable(error));
    }
  }

  #closed(code: number, reason: string): void {
    if (this.#over) return;
    const detail = `closed the connection (${`${code} ${reason}`.trim()})`;
    this.#fail(this.#endpoint.error(detail, classifyClose(this.#dialect, code, reason)));
  }

  #fail(error: ProviderError): void {
    if (!this.#finish(error)) return;
    this.#opening.cancel();
    this.#listener.failed(error);
  }

  #whyOver(): ProviderError {
    return this.#failure ?? this.#endpoint.error('the connection was closed on this side');
  }

  #finish(failure?: ProviderError): boolean {
    if (this.#over) return false;
    this.#over = true;
    this.#failure = failure;
    for (const { reject } of this.#waiting.splice(0)) reject(this.#whyOver());
    beating.delete(this);
    if (beating.size === 0) {
      clearInterval(heart);
      heart = undefined;
    }
    return true;
  }
}
