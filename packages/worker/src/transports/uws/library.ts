// The types of the parts of uWebSockets.js that are used. The package is an optional peer, so its own may be absent.
import { createRequire } from 'node:module';

export interface UwsSocket<Data> {
  getUserData(): Data;
  /** 2 means that the message was dropped, because too much is unsent. */
  send(message: string | Uint8Array, binary: boolean): number;
  ping(): void;
  end(code: number): void;
  close(): void;
}

export interface UwsResponse {
  onAborted(handler: () => void): void;
  getRemoteAddressAsText(): ArrayBuffer;
  cork(write: () => void): void;
  writeStatus(status: string): UwsResponse;
  end(body?: string, closeConnection?: boolean): void;
  upgrade<Data>(data: Data, key: string, protocol: string, extensions: string, context: unknown): void;
}

/** A request is valid only until the handler returns. */
export interface UwsRequest {
  getUrl(): string;
  forEach(onHeader: (name: string, value: string) => void): void;
}

interface Behaviour<Data> {
  maxPayloadLength: number;
  maxBackpressure: number;
  idleTimeout: number;
  upgrade(response: UwsResponse, request: UwsRequest, context: unknown): void;
  open(socket: UwsSocket<Data>): void;
  /** `message` is detached when this returns. */
  message(socket: UwsSocket<Data>, message: ArrayBuffer, binary: boolean): void;
  ping(socket: UwsSocket<Data>): void;
  pong(socket: UwsSocket<Data>): void;
  close(socket: UwsSocket<Data>, code: number, reason: ArrayBuffer): void;
}

export interface UwsApp {
  ws<Data>(pattern: string, behaviour: Behaviour<Data>): UwsApp;
  /** Calls back at once, with false if the port is taken. */
  listen(host: string, port: number, options: number, onListen: (token: unknown) => void): UwsApp;
}

export interface Uws {
  App(): UwsApp;
  SSLApp(options: { key_file_name: string; cert_file_name: string }): UwsApp;
  LIBUS_LISTEN_EXCLUSIVE_PORT: number;
}

/** Loads the library from beside the user's config, which is where users install it. */
export function loadUws(configFile: string): Uws {
  try {
    return createRequire(configFile)('uWebSockets.js');
  } catch (cause) {
    const missing = (cause as NodeJS.ErrnoException).code === 'MODULE_NOT_FOUND';
    const problem = missing ? 'is not installed' : `did not load (${String(cause).split('\n')[0]})`;
    const fix =
      'Install a release that supports this Node and system, with "npm install uNetworking/uWebSockets.js#TAG"';
    throw new Error(`"engine: uws" needs uWebSockets.js, which ${problem}. ${fix}, or remove that setting.`, { cause });
  }
}
