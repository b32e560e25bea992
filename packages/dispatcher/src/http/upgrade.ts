import { createHash } from 'node:crypto';
import { STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';

/** RFC 6455, section 1.3. */
const ACCEPT_SALT = '258EAFA5-E914-47DA-95CA-C5AB0DC85B11';

export function refuseUpgrade(socket: Socket, status: number): void {
  const response = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n`;
  socket.end(response, () => socket.destroy());
}

/** Some gateways give up unless the first subprotocol that they offer is accepted. */
export function acceptUpgrade(socket: Socket, key: string, protocols = ''): void {
  const [protocol] = /^[\w.-]+/.exec(protocols) ?? [];
  const agreed = protocol ? `Sec-WebSocket-Protocol: ${protocol}\r\n` : '';
  const accept = createHash('sha1')
    .update(key + ACCEPT_SALT)
    .digest('base64');
  socket.write(
    `HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ${accept}\r\n${agreed}\r\n`,
  );
}

export function closeAfterUpgrade(socket: Socket, key: string, code: number): void {
  acceptUpgrade(socket, key);
  socket.end(Uint8Array.of(0x88, 2, code >> 8, code & 0xff), () => socket.destroy());
}
