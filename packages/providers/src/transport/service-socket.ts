import type { ProviderError, ProviderErrorOptions } from '@trunkline/core';
import type WebSocket from 'ws';
import { Acceptance } from './acceptance.ts';
import type { QueuedConnection } from './connect-queue.ts';
import type { Endpoint } from './endpoint.ts';
import { openSocket } from './handshake.ts';

// Timeouts count the ticks of one shared timer, not elapsed time, so that a stalled event loop does not fail healthy
// connections.
const TICK_MS = 500;
const QUEUE_TICKS = 2;
const HANDSHAKE_TICKS = 8;
const PING_AFTER_TICKS = 10;
const PONG_TICKS = 5;
/** Half a minute of 16 kHz PCM fits. */
const MAX_UNSENT_BYTES = 2 ** 20;

export interface ServiceSocketOptions {
  /** Sent when nothing else has been for `afterMs`. */
  readonly keepAlive?: { readonly message: string; readonly afterMs: number };
  /** This message is sent before closing, to end the session cleanly. */
  readonly closeMessage?: string;
  /** Whether a reconnection would be closed for the same reason, such as a wrong key. */
  isFatalClose(code: number, reason: string): boolean;
  /** Whether the account is over a limit that will pass. Such a close is never fatal. */
  isRateLimit?(code: number, reason: string): boolean;
  /** The service completes every handshake, and only its first message shows whether the session was accepted. */
  readonly sendsFirstMessage?: boolean;
  /**
   * The server loads its model before its first message, and answers no ping meanwhile. The code that opens the socket
   * must then set its own timeout.
   */
  readonly blocksUntilReady?: boolean;
  /** The service may take many seconds over a ping, so the code that opens the socket must notice a hang itself. */
  readonly answersPingsLate?: boolean;
}

/** What a close code and its reason mean. Some services send the same pair in an error message first. */
export function classifyClose(options: ServiceSocketOptions, code: number, reason: string): ProviderErrorOptions {
  const rateLimited = options.isRateLimit?.(code, reason) ?? false;
  return { rateLimited, fatal: !rateLimited && options.isFatalClose(code, reason) };
}

export interface SocketListener<Message> {
  /** May throw a `ProviderError` to end the connection. */
  message(message: Message): void;
  binary?(data: Buffer): void;
  /** Called at most once, and never after `close`. */
  failed(error: ProviderError): void;
}

const liveSockets = new Set<{ tick(): void }>();
let ticker: NodeJS.Timeout | undefined;

/** A WebSocket to a hosted service, with deadlines, a heartbeat and a bound on what waits to be sent. */
export class ServiceSocket<Message> {
  readonly #endpoint: Endpoint;
  readonly #options: ServiceSocketOptions;
  readonly #listener: SocketListener<Message>;
  readonly #queued: QueuedConnection;
  /** The socket is set once the handshake is done. Until then, outgoing messages wait in `#sendQueue`. */
  #socket: WebSocket | undefined;
  readonly #sendQueue: (string | Uint8Array)[] = [];
  #sendQueueBytes = 0;
  #ticksSinceReceive = 0;
  #ticksSinceSend = 0;
  #ended = false;
  /** The service accepts the session by sending a message or answering a ping. */
  readonly #acceptance = new Acceptance();
  #acceptTicks = 0;

  constructor(endpoint: Endpoint, url: URL, options: ServiceSocketOptions, listener: SocketListener<Message>) {
    this.#endpoint = endpoint;
    this.#options = options;
    this.#listener = listener;
    liveSockets.add(this);
    ticker ??= setInterval(() => {
      for (const socket of liveSockets) socket.tick();
    }, TICK_MS).unref();
    this.#queued = openSocket(endpoint, url, {
      opened: (socket) => this.#opened(socket),
      failed: (error) => this.#fail(error),
    });
  }

  get open(): boolean {
    return this.#socket !== undefined && !this.#ended;
  }

  /**
   * Resolves once the service has accepted the session. A service that sends no first message is pinged, which also
   * detects a close straight after the handshake.
   */
  accepted(): Promise<void> {
    return this.#acceptance.wait(() => {
      if (!this.#options.sendsFirstMessage) this.#socket?.ping();
    });
  }

  send(data: string | Uint8Array): void {
    // Deepgram takes an empty message for the end of the stream.
    if (this.#ended || data.length === 0) return;
    this.#ticksSinceSend = 0;
    const socket = this.#socket;
    if ((socket ? socket.bufferedAmount : this.#sendQueueBytes) > MAX_UNSENT_BYTES) {
      queueMicrotask(() => this.#fail(this.#endpoint.error('stopped taking what it is sent')));
    } else if (socket) socket.send(data);
    else {
      this.#sendQueue.push(data);
      this.#sendQueueBytes += data.length;
    }
  }

  /** Connects ahead of the queue, because a caller is about to wait on this socket. */
  connectNow(): void {
    this.#queued.connectNow();
  }

  /** Sends something that a caller waits on, and checks the connection if no answer comes soon. */
  request(data: string): void {
    this.connectNow();
    if (this.#socket) this.#ticksSinceReceive = Math.max(this.#ticksSinceReceive, PING_AFTER_TICKS - 2);
    this.send(data);
  }

  close(): void {
    if (!this.#finish()) return;
    if (!this.#socket) {
      this.#queued.cancel();
      return;
    }
    if (this.#options.closeMessage) this.#socket.send(this.#options.closeMessage);
    this.#socket.close(1000);
  }

  tick(): void {
    this.#ticksSinceReceive++;
    if (!this.#socket) {
      if (this.#ticksSinceReceive > QUEUE_TICKS) this.connectNow();
      if (this.#ticksSinceReceive > HANDSHAKE_TICKS) this.#fail(this.#endpoint.error('did not answer the handshake'));
      return;
    }
    if (this.#acceptance.awaited && ++this.#acceptTicks > HANDSHAKE_TICKS)
      this.#fail(this.#endpoint.error('did not begin the session'));
    const { keepAlive, blocksUntilReady } = this.#options;
    if (blocksUntilReady && !this.#acceptance.accepted) return;
    if (keepAlive && ++this.#ticksSinceSend * TICK_MS >= keepAlive.afterMs) this.send(keepAlive.message);
    if (this.#options.answersPingsLate) return;
    if (this.#ticksSinceReceive === PING_AFTER_TICKS) this.#socket.ping();
    if (this.#ticksSinceReceive >= PING_AFTER_TICKS + PONG_TICKS)
      this.#fail(this.#endpoint.error('stopped answering pings'));
  }

  #opened(socket: WebSocket): void {
    this.#socket = socket
      .on('message', (data: Buffer, binary) => this.#received(data, binary))
      .on('pong', () => this.#onPong())
      .on('close', (code, reason) => this.#closed(code, String(reason)));
    this.#ticksSinceReceive = 0;
    for (const data of this.#sendQueue.splice(0)) socket.send(data);
    if (this.#acceptance.awaited && !this.#options.sendsFirstMessage) socket.ping();
  }

  #onPong(): void {
    this.#ticksSinceReceive = 0;
    if (!this.#options.sendsFirstMessage) this.#acceptance.accept();
  }

  #received(data: Buffer, binary: boolean): void {
    if (this.#ended) return;
    this.#ticksSinceReceive = 0;
    try {
      if (binary) this.#listener.binary?.(data);
      else this.#listener.message(JSON.parse(data.toString()));
      if (!this.#acceptance.accepted) this.#acceptance.accept();
    } catch (error) {
      this.#fail(this.#endpoint.unreadable(error));
    }
  }

  #closed(code: number, reason: string): void {
    if (this.#ended) return;
    const detail = `closed the connection (${`${code} ${reason}`.trim()})`;
    this.#fail(this.#endpoint.error(detail, classifyClose(this.#options, code, reason)));
  }

  #fail(error: ProviderError): void {
    if (!this.#finish(error)) return;
    this.#queued.cancel();
    this.#listener.failed(error);
  }

  #finish(failure?: ProviderError): boolean {
    if (this.#ended) return false;
    this.#ended = true;
    this.#acceptance.end(failure ?? this.#endpoint.error('the connection was closed on this side'));
    liveSockets.delete(this);
    if (liveSockets.size === 0) {
      clearInterval(ticker);
      ticker = undefined;
    }
    return true;
  }
}
