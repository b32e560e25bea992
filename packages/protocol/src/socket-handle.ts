// Every private Node call that socket hand-off needs is in this file. Tests pin each one.
import type { SendHandle } from 'node:child_process';
import type { Socket as UdpSocket } from 'node:dgram';
import { readSync, writeSync } from 'node:fs';
import { Socket, type SocketConstructorOpts } from 'node:net';
import { createRtpSocket } from '@trunkline/sip';

interface WithHandle {
  _handle: (SendHandle & { readonly fd: number; readStop(): number; reading: boolean }) | null;
}

type UdpHandle = SendHandle & {
  readonly fd: number;
  recvStart(): number;
  recvStop(): number;
  disconnect(): number;
  getsockname(address: { family?: string }): number;
};

function udpHandleOf(socket: UdpSocket): UdpHandle | undefined {
  const key = Object.getOwnPropertySymbols(socket).find(({ description }) => description === 'state symbol');
  return (key && (Reflect.get(socket, key) as { handle: UdpHandle | null }).handle) ?? undefined;
}

/** Stops all reads. `pause()` would go on filling Node's buffer with bytes that belong to the worker. */
export function stopReading(socket: Socket | UdpSocket): void {
  if (!(socket instanceof Socket)) {
    udpHandleOf(socket)?.recvStop();
    return;
  }
  const handle = (socket as unknown as WithHandle)._handle;
  if (!handle) return;
  handle.readStop();
  // Node starts a handle again whenever it finds this false.
  handle.reading = true;
}

/** Unlike a `Socket`, a bare handle stays open in the sender and can be given `onread` in the receiver. */
export function handleOf(socket: Socket | UdpSocket): SendHandle | undefined {
  if (!(socket instanceof Socket)) return udpHandleOf(socket);
  return (socket as unknown as WithHandle)._handle ?? undefined;
}

/** Every read lands in `buffer`, so `onRead` must copy what it keeps. */
export function socketFromHandle(handle: unknown, buffer: Buffer, onRead: (length: number) => void): Socket {
  const onread = {
    buffer,
    callback(length: number): boolean {
      onRead(length);
      return true;
    },
  };
  return new Socket({ handle, onread, readable: true, writable: true } as SocketConstructorOpts);
}

/** The socket comes back unconnected, since Node would not know that the last worker had connected it. */
export function udpSocketFromHandle(received: unknown): UdpSocket {
  const handle = received as UdpHandle;
  const address: { family?: string } = {};
  handle.disconnect();
  handle.getsockname(address);
  return createRtpSocket(address.family === 'IPv6').bind(received as number);
}

/** Reads from a paused socket synchronously. Returns 0 at the end of the stream, and undefined if no data waits. */
export function readWaiting(socket: Socket, buffer: Buffer): number | undefined {
  return readFrom((socket as unknown as WithHandle)._handle, buffer);
}

/**
 * Writes the first `length` bytes to a socket without TLS, and copies what cannot leave at once, so `bytes` may be
 * reused. A small write that bypasses Node's stream costs about half as much.
 */
export function writeNow(socket: Socket, bytes: Uint8Array, length: number): void {
  const handle = (socket as unknown as WithHandle)._handle;
  let written = 0;
  try {
    if (handle && socket.writableLength === 0) written = writeSync(handle.fd, bytes, 0, length);
  } catch {
    // The stream's own write then waits for room, or reports the error.
  }
  if (written < length) socket.write(Buffer.from(bytes.subarray(written, length)));
}

/** Switches an open UDP socket between reads by the event loop and synchronous reads. */
export interface UdpReader {
  pause(): void;
  resume(): void;
  /** Reads one datagram, without its source address. Returns 0 or undefined if there is none. */
  read(buffer: Buffer): number | undefined;
}

export function udpReaderOf(received: unknown): UdpReader {
  const handle = received as UdpHandle;
  return {
    pause: () => void handle.recvStop(),
    resume: () => void handle.recvStart(),
    read: (buffer) => readFrom(handle, buffer),
  };
}

export function udpDescriptorOf(received: unknown): number {
  return (received as UdpHandle).fd;
}

function readFrom(handle: { readonly fd: number } | null, buffer: Buffer): number | undefined {
  // An empty socket is reported by an exception, whose stack trace would cost several times as much as the read.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return handle ? readSync(handle.fd, buffer, 0, buffer.length, null) : 0;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EAGAIN' ? undefined : 0;
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}
