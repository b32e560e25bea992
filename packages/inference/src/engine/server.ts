import { createHash, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { chmod, rm } from 'node:fs/promises';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { WebSocketServer } from 'ws';
import { MAX_MESSAGE_BYTES, PROTOCOL } from '../client/messages.ts';
import { Engine } from './engine.ts';
import type { RuntimeSettings } from './model-source.ts';
import { serveClient } from './serve-client.ts';

const KEEP_ALIVE_MS = 30_000;

/** Serves the local models over WebSocket: to this node's workers on a socket file, or to other nodes on a port. */
export class InferenceServer {
  readonly #http = createServer({ keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MS }, (_, response) => {
    response.writeHead(426, { upgrade: 'websocket' }).end();
  });
  readonly #webSockets = new WebSocketServer({
    noServer: true,
    maxPayload: MAX_MESSAGE_BYTES,
    verifyClient: ({ req }, answer) => {
      if (!this.#authorized(req)) answer(false, 401);
      else answer(req.headers['sec-websocket-protocol'] === PROTOCOL, 426);
    },
  });
  #authorization: Buffer | undefined;

  constructor(settings: RuntimeSettings) {
    const engine = new Engine(settings);
    this.#http.on('upgrade', (request, socket, head) => {
      this.#webSockets.handleUpgrade(request, socket, head, (client) => serveClient(client, engine));
    });
  }

  /**
   * Listens on a socket file that only this user's processes can open, replacing any file that a crashed process left.
   */
  async listenOnSocket(path: string): Promise<void> {
    await rm(path, { force: true });
    await once(this.#http.listen(path), 'listening');
    await chmod(path, 0o600);
  }

  /** Returns the port, which the system chooses when asked for 0. */
  async listenOnPort(host: string, port: number, token: string): Promise<number> {
    this.#authorization = digest(`Bearer ${token}`);
    await once(this.#http.listen(port, host), 'listening');
    return (this.#http.address() as AddressInfo).port;
  }

  /** Resolves once no client is connected. */
  async unused(): Promise<void> {
    for (const client of this.#webSockets.clients) await new Promise((resolve) => client.once('close', resolve));
  }

  close(): void {
    this.#http.close();
    for (const client of this.#webSockets.clients) client.terminate();
  }

  #authorized({ headers }: IncomingMessage): boolean {
    return !this.#authorization || timingSafeEqual(digest(headers.authorization ?? ''), this.#authorization);
  }
}

function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}
