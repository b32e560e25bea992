/** WebSocket's. Other transports close without one. */
export const CloseCode = { normal: 1000, policy: 1008, internalError: 1011, reconnect: 1012 } as const;

/** Counted once the kernel's own buffer is full. */
export const MAX_UNSENT_BYTES = 256 * 1024;

/** Normal closure, going away, and no code at all. */
export function isCleanClose(closeCode: number): boolean {
  return closeCode === 1000 || closeCode === 1001 || closeCode === 1005;
}

export interface ConnectionEvents {
  /** Any message, ping or pong. May throw to refuse it. */
  activity(): void;
  message(data: Buffer, binary: boolean): void;
  /** `cleanClose` is true if the peer closed on purpose. */
  closed(cleanClose: boolean): void;
  /** Reading or handling a message threw. Nothing more is delivered. */
  failed(error: unknown): void;
}

/** A worker's copy of a call's socket, whatever its transport. */
export interface CallConnection {
  /** The call sets this in the same turn in which the connection is opened, so no event is missed. */
  events: ConnectionEvents | undefined;
  /** Takes what the socket's last reader had read and not used. */
  feed(bytes: Buffer): void;
  /** Reads what has come, and nothing more until the next call of this or of `listen`. */
  poll?(): void;
  /** Reads as bytes come, which is how a connection starts. */
  listen?(): void;
  /** Asks the peer for a sign of life, where the transport has a way to. The answer counts as activity. */
  ping?(): void;
  /** Stops reading and waits for writes to leave. Resolves to what is unread, or to undefined if it cannot be moved. */
  release(): Promise<Buffer | undefined>;
  /** Closes this process's copy only; the peer notices nothing while another is open. */
  abandon(): void;
  close(code: number): void;
}

/** Delivers to its listener until the first close or failure, and nothing after. */
export class BaseConnection {
  events: ConnectionEvents | undefined;

  /** Returns the listener, for the last word. */
  protected detach(): ConnectionEvents | undefined {
    const { events } = this;
    this.events = undefined;
    return events;
  }
}
