// The half of a gateway that runs in a worker, and turns a call's socket into a line.
import type { CallEventBody, Ending, Json, Line } from '@trunkline/core';
import type { RtpPeer, RtpWire } from '@trunkline/sip';

/** What a media stream reports to its call. */
export interface LineEvents {
  /** The line can play audio from now on. No event but `ended` may come before this one. */
  started(): void;
  /** `audio` is valid only until this returns. */
  audio(audio: Uint8Array): void;
  digit(digit: string): void;
  mark(name: string): void;
  /** The gateway said that the call is over, or broke one of its protocol's limits. */
  ended(ending: Ending): void;
  /** Adds an event to the call's record. */
  record?(event: CallEventBody): void;
}

/** One call's audio in a gateway's wire format. `Params` is the type of the gateway's `Link.mediaParams`. */
export interface MediaStream<Params extends object = object> extends Line {
  /** What another worker needs in order to continue on this socket. The checkpoint stores it. */
  readonly state: Json;
  /** True if the call's `Link` has `transfer`. The agent then stays until a cold transfer has succeeded. */
  readonly confirmsTransfers?: boolean;
  /** There is no buffer to send ahead into, so the caller hears a late `pace`. */
  readonly unbuffered?: boolean;
  /** Handles one message. `data` is valid only until this returns. Throwing `MalformedMessage` ends the call. */
  receive(data: Buffer, binary: boolean): void;
  /** Receives the call's media parameters, if it has any, at the start and whenever they change. */
  setMediaParams?(params: Params): void;
  /** Receives each `LinkEvents.signal` in order, after the first `setMediaParams`. A move may repeat a signal. */
  signal?(signal: Json): void;
  /** Called every 20 ms before any call's `tick`, so that audio leaves evenly. */
  readonly pace?: ((now: number) => void) | undefined;
  /** Called every 20 ms. A busy worker may call it less often, after reading the socket, with the number of those `ticks`. */
  tick?(now: number, ticks?: number): void;
  /** The stream's last chance to send before the socket closes. It may return the WebSocket close code. */
  ending?(ending: Ending): number | undefined;
  /** The call is leaving this worker, for good or for another. Frees what the stream holds besides the socket. */
  close?(): void;
}

export interface TcpWriter {
  /** Writes the bytes as they are, with no framing. */
  sendBinary(bytes: Uint8Array): void;
}

export interface WebSocketWriter {
  sendText(text: string): void;
  sendBinary(bytes: Uint8Array): void;
}

export interface RtpWriter extends RtpWire {
  setPeer(peer: RtpPeer): void;
}

/** The transports that a gateway can name, each with the writer that a worker gives to the gateway's streams. */
export interface TransportWriters {
  websocket: WebSocketWriter;
  tcp: TcpWriter;
  rtp: RtpWriter;
}

export type TransportName = keyof TransportWriters;

export interface Media<Name extends TransportName, Params extends object = object> {
  readonly transport: Name;
  /**
   * Creates a call's stream. `state` is null on a new socket. On a socket that comes from another
   * worker, the stream must call `events.started` during its first `receive` at the latest.
   */
  connect(writer: TransportWriters[Name], events: LineEvents, state: Json): MediaStream<Params>;
}

export interface WebSocketMediaParams {
  readonly canTransfer: boolean;
}

/** A stream that connected with no webhook first has no way to be told about a transfer. */
export const NO_WEBHOOK_PARAMS: WebSocketMediaParams = { canTransfer: false };

export interface WebSocketMedia extends Media<'websocket', WebSocketMediaParams> {
  /**
   * Whether this gateway could have sent a frame of `length` bytes that starts with `head` (up to 16
   * bytes). A worker uses this to find the next frame after the socket's last reader died mid-frame.
   */
  recognises(binary: boolean, length: number, head: Buffer): boolean;
}

/** Cuts a TCP stream into messages. */
export interface MessageReader {
  /** Reads the first `length` bytes, which are valid only until this returns. */
  push(chunk: Buffer, length: number): void;
  /** Returns the bytes of an incomplete message, which the socket's next reader must be given first. */
  unread(): Buffer;
}

export interface TcpMedia<Params extends object = object> extends Media<'tcp', Params> {
  /** The message that is sent just before the worker closes the socket. */
  readonly closeMessage: Uint8Array;
  /** With `realign`, the socket's last reader died, so the stream may start in the middle of a message. */
  reader(onMessage: (message: Buffer) => void, realign: boolean): MessageReader;
}

export interface MediaByTransport<Params extends object = object> {
  websocket: WebSocketMedia;
  tcp: TcpMedia<Params>;
  rtp: Media<'rtp', Params>;
}

export type AnyMedia = MediaByTransport[TransportName];

export class MalformedMessage extends Error {
  override readonly name = 'MalformedMessage';
}
