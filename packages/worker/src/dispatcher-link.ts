import { type FromWorker, REATTACH_PATH, type Reattachment, type ToWorker } from '@trunkline/protocol';
import { WebSocket } from 'ws';

const REATTACH_RETRY_MS = 100;
/** A dispatcher that dies during a reattachment looks like one that refuses it, so one refusal proves nothing. */
const MAX_REFUSALS = 3;

export interface AdminAddress {
  readonly pid: number;
  readonly adminUrl: string;
  readonly adminToken: string;
}

export interface DispatcherLinkListener {
  receive(message: ToWorker, handle?: unknown): void;
  /** The dispatcher is gone. This is called again if a later dispatcher dies too. */
  orphaned(): void;
  /** A new dispatcher has refused this worker, and will not be asked again. */
  refused(): void;
  /** Describes every call in full, which replaces the reports that were dropped while there was no dispatcher. */
  reattachment(): Reattachment;
  /** Reads the admin address that the latest dispatcher published. */
  findDispatcher(): Promise<AdminAddress>;
}

/** Talks to the parent dispatcher over IPC and, if the parent dies, to each later dispatcher over its admin port. */
export class DispatcherLink {
  readonly #listener: DispatcherLinkListener;
  #outbox: FromWorker[] = [];
  #adminSocket: WebSocket | undefined;
  #refusals = { pid: 0, count: 0 };

  constructor(listener: DispatcherLinkListener) {
    this.#listener = listener;
    process.on('message', (messages: ToWorker[], handle) => {
      for (const message of messages) listener.receive(message, handle);
    });
    process.once('disconnect', () => this.#orphan());
  }

  get connected(): boolean {
    return process.connected || this.#adminSocket !== undefined;
  }

  /** Queues a message until the next `flush`, so that a tick's reports cost one write. */
  send(message: FromWorker): void {
    if (this.connected) this.#outbox.push(message);
  }

  flush(): void {
    if (this.#outbox.length === 0) return;
    const messages = this.#outbox;
    this.#outbox = [];
    // Without a callback, writing to a dead parent throws.
    if (process.connected) process.send?.(messages, () => {});
    else this.#adminSocket?.send(JSON.stringify(messages));
  }

  #orphan(): void {
    this.#outbox = [];
    this.#listener.orphaned();
    this.#scheduleReattach();
  }

  #scheduleReattach(): void {
    setTimeout(() => {
      this.#listener.findDispatcher().then(
        (address) => (this.#hasRefused(address) ? this.#scheduleReattach() : this.#connect(address)),
        () => this.#scheduleReattach(),
      );
    }, REATTACH_RETRY_MS);
  }

  #hasRefused({ pid }: AdminAddress): boolean {
    return this.#refusals.pid === pid && this.#refusals.count >= MAX_REFUSALS;
  }

  #noteRefusal(pid: number): void {
    this.#refusals = { pid, count: this.#refusals.pid === pid ? this.#refusals.count + 1 : 1 };
    if (this.#refusals.count === MAX_REFUSALS) this.#listener.refused();
  }

  #connect({ pid, adminUrl, adminToken }: AdminAddress): void {
    let stage: 'dialled' | 'answered' | 'accepted' = 'dialled';
    const socket = new WebSocket(adminUrl + REATTACH_PATH, {
      headers: { authorization: `Bearer ${adminToken}` },
      handshakeTimeout: 2000,
      perMessageDeflate: false,
    });
    socket.on('unexpected-response', () => {
      stage = 'answered';
      socket.terminate();
    });
    socket.on('open', () => {
      stage = 'answered';
      this.#adminSocket = socket;
      this.send(this.#listener.reattachment());
      this.flush();
    });
    socket.on('message', (data) => {
      stage = 'accepted';
      for (const message of JSON.parse(String(data)) as ToWorker[]) this.#listener.receive(message);
    });
    // Every error is followed by `close`.
    socket.on('error', () => {});
    socket.on('close', () => {
      this.#adminSocket = undefined;
      if (stage === 'accepted') return this.#orphan();
      if (stage === 'answered') this.#noteRefusal(pid);
      this.#outbox = [];
      this.#scheduleReattach();
    });
  }
}
