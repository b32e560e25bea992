/** The WebSocket close codes. Other transports close without a code. */
export const CloseCode = { normal: 1000, policy: 1008, internalError: 1011, reconnect: 1012 } as const;

/** The limit on the bytes that wait to be sent once the kernel's own buffer is full. */
export const MAX_UNSENT_BYTES = 256 * 1024;

export interface CallConnectionEvents {
  /** Called for every message, ping and pong. The handler may throw to refuse the message. */
  activity(): void;
  message(data: Buffer, binary: boolean): void;
  /** `cleanClose` is true if the peer closed on purpose. */
  closed(cleanClose: boolean): void;
  /** Reading or handling a message threw. Nothing more is delivered. */
  failed(error: unknown): void;
}

/** A worker's copy of a call's socket, whatever its transport. */
export interface CallConnection {
  /** The call sets its listener in the turn in which the connection is opened, so no event is missed. */
  events: CallConnectionEvents | undefined;
  /** Processes the bytes that the socket's last reader had read but not used. */
  feed(bytes: Buffer): void;
  /** Leaves bytes in the socket, until `poll` or `listen`. */
  pause?(): void;
  /** Reads what has arrived while paused. */
  poll?(): void;
  /** Reads bytes as they arrive. A new connection starts in this mode. */
  listen?(): void;
  /** Pings the peer, if the transport can. The answer counts as activity. */
  ping?(): void;
  /** Stops reading and flushes writes. Resolves to the unused bytes, or to undefined if the socket cannot move. */
  release(): Promise<Buffer | undefined>;
  /** Closes only this process's copy of the socket. The peer notices nothing while another copy is open. */
  abandon(): void;
  close(code: number): void;
}

/** A connection that delivers events until its first close or failure, and none afterwards. */
export class BaseConnection {
  events: CallConnectionEvents | undefined;

  /** Stops delivering events, and returns the listener so that it can be given a final one. */
  protected detach(): CallConnectionEvents | undefined {
    const { events } = this;
    this.events = undefined;
    return events;
  }
}
