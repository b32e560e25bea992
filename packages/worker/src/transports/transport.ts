import type { Json } from '@trunkline/core';
import type {
  LineEvents,
  Media,
  MediaByTransport,
  MediaStream,
  TransportName,
  TransportWriters,
} from '@trunkline/gateways';
import type { UpgradeRequest } from '@trunkline/protocol';
import type { CallConnection } from './connection.ts';
import { FramedTcpConnection } from './tcp-connection.ts';
import { WebSocketConnection } from './websocket-connection.ts';

/** The socket of a call that this worker adopts. */
export interface IncomingSocket {
  /** The handle that the dispatcher passed, if the dispatcher accepted the connection. */
  readonly handle: unknown;
  /** The pending upgrade, if the peer connected to the transport's own port. */
  readonly upgradeId?: number | undefined;
  /** True if the socket's last reader died, perhaps in the middle of a message. */
  readonly realign: boolean;
}

/** Carries the messages of the gateways that name this transport. */
export interface Transport<Name extends TransportName> {
  /** Returns undefined if no socket came, or the peer has gone. */
  open(socket: IncomingSocket, media: MediaByTransport[Name]): (CallConnection & TransportWriters[Name]) | undefined;
  /** Present if the transport has a port of its own. Starts to forward upgrade requests, and returns the port. */
  forwardUpgrades?(send: (request: UpgradeRequest) => void): number;
  refuseUpgrade?(upgradeId: number, status: number): void;
}

export type Transports = { readonly [Name in TransportName]?: Transport<Name> };

/** The transports on Node's own TCP sockets, which can move between processes. */
export const NODE_TRANSPORTS = {
  websocket: {
    open: ({ handle, realign }, { recognises }) =>
      handle ? new WebSocketConnection(handle, realign ? recognises : undefined) : undefined,
  },
  tcp: { open: ({ handle, realign }, media) => (handle ? new FramedTcpConnection(handle, media, realign) : undefined) },
} satisfies Transports;

/** An open connection, and the means to put its gateway's media stream on it. */
export interface MediaConnection {
  readonly connection: CallConnection;
  createStream(events: LineEvents, state: Json): MediaStream;
}

/** Opens a call's socket with the transport that the call's gateway names. */
export function openMediaConnection<Name extends TransportName>(
  transports: Transports,
  media: MediaByTransport[Name] & Media<Name>,
  socket: IncomingSocket,
): MediaConnection | undefined {
  const gateway: Media<Name> = media;
  const connection = transports[gateway.transport]?.open(socket, media);
  return connection && { connection, createStream: (events, state) => gateway.connect(connection, events, state) };
}
