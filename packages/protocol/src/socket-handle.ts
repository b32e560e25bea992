// Every private Node call that socket hand-off needs is in this file. Tests pin each one.
import type { SendHandle } from 'node:child_process';
import { Socket, type SocketConstructorOpts } from 'node:net';

interface WithHandle {
  _handle: (SendHandle & { readStop(): number; reading: boolean }) | null;
}

/** `pause()` goes on reading, and would steal the worker's bytes. */
export function stopReading(socket: Socket): void {
  const handle = (socket as unknown as WithHandle)._handle;
  if (!handle) return;
  handle.readStop();
  // Node starts a handle again whenever it finds this false.
  handle.reading = true;
}

/** Unlike a `Socket`, a bare handle stays open in the sender and can be given `onread` in the receiver. */
export function handleOf(socket: Socket): SendHandle | undefined {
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
