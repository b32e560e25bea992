import type { Json } from '@trunkline/core';
import type { AnyMedia, LineEvents, MediaStream } from '@trunkline/gateways';
import type { CallConnection, ConnectionEvents } from './connection.ts';
import { FramedTcpConnection } from './plain-socket.ts';
import { RtpConnection } from './rtp-connection.ts';
import { UwsConnection } from './uws/uws-connection.ts';
import { WebSocketConnection } from './websocket-connection.ts';

export interface Wiring {
  readonly handle: unknown;
  /** The socket's last reader died, perhaps in the middle of a message. */
  readonly realign: boolean;
  readonly socketEvents: ConnectionEvents;
  readonly lineEvents: LineEvents;
  readonly state: Json;
}

/** Opens a socket by its gateway's transport, and puts the gateway's codec on it. */
export function openConnection(media: AnyMedia, wiring: Wiring): [CallConnection, MediaStream] {
  const { handle, realign, socketEvents, lineEvents, state } = wiring;
  if (!('transport' in media)) {
    if (handle instanceof UwsConnection) {
      handle.events = socketEvents;
      return [handle, media.connect(handle, lineEvents, state)];
    }
    const socket = new WebSocketConnection(handle, socketEvents, realign ? media.recognises : undefined);
    return [socket, media.connect(socket, lineEvents, state)];
  }
  if (media.transport === 'tcp') {
    const socket = new FramedTcpConnection(handle, socketEvents, media, realign);
    return [socket, media.connect(socket, lineEvents, state)];
  }
  const socket = new RtpConnection(handle, socketEvents);
  return [socket, media.connect(socket, lineEvents, state)];
}
