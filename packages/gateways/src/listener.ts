// Gateways that are called directly, on ports of their own, with no webhook first.
import type { Socket as UdpSocket } from 'node:dgram';
import type { Socket } from 'node:net';
import type { CallInfo, Ending, Json } from '@trunkline/core';
import type { RtpPeer } from '@trunkline/sip';
import type { Logger } from 'pino';
import type {
  CallOffer,
  GatewayDefinition,
  GatewayMedia,
  LineEvents,
  MediaStream,
  NodeContext,
  WebhookAnswer,
} from './gateway.ts';

/** What the dispatcher holds of a call's connection, so that the call stays up while workers come and go. */
export interface Link {
  /** Goes to each worker in turn. Absent if the call came with an inherited worker, which has the only copy. */
  readonly socket?: Socket | UdpSocket | undefined;
  /** Goes to `MediaStream.setMedia`, and comes back to `Door.recover` if the dispatcher dies. */
  readonly mediaParams?: Json;
  /** Whether the gateway comes back once the link closes. Where unset, `GatewayControl.reconnects` says. */
  readonly reconnects?: boolean;
  /** Tries a transfer, unless one is under way. `ended` or `transferFailed` follows. */
  transfer?(to: string): void;
  /**
   * Makes `transfer` connect this call's party to the other's, whose link must stay open meanwhile.
   * Resolves to whether they were connected, at the latest when this link closes.
   */
  join?(other: Link, meeting: string): Promise<boolean>;
  close(): void;
}

export interface LinkEvents {
  /** `terms` has changed. */
  changed(): void;
  /** Passes something that came by signalling, such as a key press in a SIP INFO, to `MediaStream.signal`. */
  signal(signal: Json): void;
  /** The caller is still on the line. */
  transferFailed(why: string): void;
  /** The gateway says that the call is over. */
  ended(ending: Ending): void;
}

/** A seat, held for a few seconds. */
export interface Reservation {
  readonly kind: 'seat';
  readonly call: CallInfo;
  /** The call is under way, and has come back after its connection closed. */
  readonly begun: boolean;
}

export type CallRejection = Extract<WebhookAnswer, { kind: 'dial' | 'hang_up' | 'refuse' }>;

/** A call that this node owns. Call one of the two, at once. */
export interface ClaimedCall {
  /** `unread` was read from the socket, which nothing here reads again. */
  connect(link: Link, unread?: Buffer): LinkEvents;
  /** The caller gave up first. */
  abandon(): void;
}

/** What the dispatcher does for a door. */
export interface CallAdmission {
  readonly log: Logger;
  /** False until the node has started, and once it drains. */
  readonly accepting: boolean;
  /** Resolves once workers are up, and those of a dead dispatcher have brought their calls back. */
  untilStarted(): Promise<void>;
  hasAgent(name: string): boolean;
  /** Counts a peer that was not let in. */
  refused(address: string): void;
  /** `callId` is for a gateway that names its calls: a live one then goes on, and an ended one is turned away. */
  reserve(offer: CallOffer, callId?: string): Promise<Reservation | CallRejection>;
  /** Undefined if the call has ended, or a limit has been reached. */
  claim(reservation: Pick<Reservation, 'call' | 'begun'>): Promise<ClaimedCall | undefined>;
}

export type DialOutcome =
  { readonly outcome: 'answered' } | { readonly outcome: 'busy' | 'no_answer' | 'failed'; readonly detail: string };

export interface ListenerSettings {
  readonly host: string;
  readonly port: number;
}

/** The half of a direct gateway that runs in the dispatcher. */
export interface GatewayListener<Settings = ListenerSettings> {
  /** Where peers reach it, as a URI. */
  readonly address: string;
  /** It has work in hand beyond the node's calls, which a drain waits for. */
  readonly busy?: boolean;
  /** Called once the node has started, and after each restart. */
  configure(settings: Settings): void;
  /** Takes up a call that outlived the last dispatcher. */
  recover(terms: Json, events: LinkEvents): Link;
  /** Calls `call.to`. Once answered, it is one of the node's calls like any other. */
  dial?(call: CallInfo, options: { readonly ringMs: number; readonly signal?: AbortSignal }): Promise<DialOutcome>;
  drain?(): void;
  close(): Promise<void>;
}

export interface ListenerPlan<Settings extends ListenerSettings = ListenerSettings> {
  readonly settings: Settings;
  /** The settings that a restart cannot change. */
  readonly fixed: Readonly<Record<string, unknown>>;
  /** Rejects with the system's error if it cannot listen. */
  open(admission: CallAdmission): Promise<GatewayListener<Settings>>;
}

/** Cuts a TCP stream into messages. */
export interface MessageReader {
  /** Reads the first `length` bytes, which are valid only until this returns. */
  push(chunk: Buffer, length: number): void;
  /** What another reader must be given first in order to go on from here. */
  unread(): Buffer;
}

/** Each write leaves as it is, with no framing. */
export interface TcpWriter {
  sendBinary(bytes: Uint8Array): void;
}

/** A packet's buffer may be used again for the next. */
export interface RtpWriter extends TcpWriter {
  setPeer(peer: RtpPeer): void;
}

export interface TcpMedia {
  readonly transport: 'tcp';
  /** Sent just before we close. */
  readonly closeMessage: Uint8Array;
  /** With `realign`, the last reader died and the stream may stand in mid-message. */
  reader(onMessage: (message: Buffer) => void, realign: boolean): MessageReader;
  connect(writer: TcpWriter, events: LineEvents, state: Json): MediaStream;
}

export interface RtpMedia {
  readonly transport: 'rtp';
  connect(writer: RtpWriter, events: LineEvents, state: Json): MediaStream;
}

export type AnyMedia = GatewayMedia | TcpMedia | RtpMedia;

/** A gateway whose calls arrive on a port of its own, with no webhook first. */
export interface ListenerGateway<Config> extends GatewayDefinition<Config> {
  readonly kind: 'listener';
  /** Throws, naming the fix, if the config is unsafe for this node. */
  plan(config: Config, node: NodeContext): ListenerPlan;
  media(config: Config): TcpMedia | RtpMedia;
}
