import type { Json } from '@trunkline/core';
import type { AnyMedia, LineEvents, MediaStream } from '@trunkline/gateways';
import { UwsConnection } from '../uws/uws-connection.ts';
import { CallSocket } from './call-socket.ts';
import type { Connection, SocketEvents } from './connection.ts';
import { PlainSocket } from './plain-socket.ts';
import { RtpConnection } from './rtp-connection.ts';

export interface Wiring {
  readonly handle: unknown;
  /** The socket's last reader died, perhaps in the middle of a message. */
  readonly realign: boolean;
  readonly socketEvents: SocketEvents;
  readonly lineEvents: LineEvents;
  readonly state: Json;
}

/** Opens a socket by its gateway's transport, and puts the gateway's codec on it. */
export function openConnection(media: AnyMedia, wiring: Wiring): [Connection, MediaStream] {
  const { handle, realign, socketEvents, lineEvents, state } = wiring;
  if (!('transport' in media)) {
    if (handle instanceof UwsConnection) {
      handle.events = socketEvents;
      return [handle, media.connect(handle, lineEvents, state)];
    }
    const socket = new CallSocket(handle, socketEvents, realign ? media.recognises : undefined);
    return [socket, media.connect(socket, lineEvents, state)];
  }
  if (media.transport === 'tcp') {
    const socket = new PlainSocket(handle, socketEvents, media, realign);
    return [socket, media.connect(socket, lineEvents, state)];
  }
  const socket = new RtpConnection(handle, socketEvents);
  return [socket, media.connect(socket, lineEvents, state)];
}
