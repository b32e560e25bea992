import { accessSync, constants } from 'node:fs';
import { STATUS_CODES } from 'node:http';
import type { WebSocketMedia } from '@trunkline/gateways';
import type { UpgradeRequest } from '@trunkline/protocol';
import { MAX_UNSENT_BYTES } from '../connection.ts';
import { MAX_WEBSOCKET_MESSAGE_BYTES } from '../frame-reader.ts';
import { type IncomingSocket, NODE_TRANSPORTS, type Transport } from '../transport.ts';
import { loadUws, type Uws, type UwsApp, type UwsRequest, type UwsResponse } from './library.ts';
import { type UserData, UwsConnection } from './uws-connection.ts';

const ANSWER_TIMEOUT_MS = 5000;
const MAX_WAITING = 1000;

export interface UwsSettings {
  readonly host: string;
  readonly firstPort: number;
  readonly lastPort: number;
  readonly tls?: { readonly keyFile: string; readonly certFile: string } | undefined;
}

interface PendingUpgrade {
  readonly response: UwsResponse;
  readonly headers: Record<string, string>;
  readonly context: unknown;
  readonly deadline: NodeJS.Timeout;
}

function createApp(uws: Uws, tls: UwsSettings['tls']): UwsApp {
  if (!tls) return uws.App();
  try {
    for (const file of [tls.keyFile, tls.certFile]) accessSync(file, constants.R_OK);
    return uws.SSLApp({ key_file_name: tls.keyFile, cert_file_name: tls.certFile });
  } catch (cause) {
    throw new Error(`uws.tls needs a PEM key and its certificate: ${(cause as Error).message}`, { cause });
  }
}

/**
 * The WebSocket transport of the `uws` engine, which listens on a port of this worker's own. The dispatcher still
 * admits or refuses each upgrade.
 */
export class UwsTransport implements Transport<'websocket'> {
  readonly #port: number;
  #sendUpgradeRequest: (request: UpgradeRequest) => void = ({ upgradeId }) => this.refuseUpgrade(upgradeId, 503);
  readonly #waiting = new Map<number, PendingUpgrade>();
  #lastUpgradeId = 0;

  constructor(settings: UwsSettings, configFile: string) {
    const uws = loadUws(configFile);
    const app = createApp(uws, settings.tls).ws<UserData>('/*', {
      maxPayloadLength: MAX_WEBSOCKET_MESSAGE_BYTES,
      maxBackpressure: MAX_UNSENT_BYTES,
      // `InboundLimits` times out a silent peer.
      idleTimeout: 0,
      upgrade: (response, request, context) => this.#receiveUpgrade(response, request, context),
      open(socket) {
        socket.getUserData().connection.socket = socket;
      },
      message: (socket, message, binary) => socket.getUserData().connection.receive(message, binary),
      ping: (socket) => socket.getUserData().connection.receive(undefined, false),
      pong: (socket) => socket.getUserData().connection.receive(undefined, false),
      close: (socket, code, reason) => socket.getUserData().connection.closed(code, Buffer.from(reason).toString()),
    });
    this.#port = listenOnFirstFree(app, uws, settings);
  }

  forwardUpgrades(send: (request: UpgradeRequest) => void): number {
    this.#sendUpgradeRequest = send;
    return this.#port;
  }

  open(socket: IncomingSocket, media: WebSocketMedia) {
    const { upgradeId } = socket;
    // A peer may still connect to the dispatcher's port, and its socket then comes as a handle.
    if (upgradeId === undefined) return NODE_TRANSPORTS.websocket.open(socket, media);
    const waiting = this.#take(upgradeId);
    if (!waiting) return undefined;
    const { response, headers, context } = waiting;
    const connection = new UwsConnection();
    const [key = '', protocol = ''] = [headers['sec-websocket-key'], headers['sec-websocket-protocol']];
    response.cork(() => response.upgrade({ connection }, key, protocol, '', context));
    return connection;
  }

  refuseUpgrade(upgradeId: number, status: number): void {
    const response = this.#take(upgradeId)?.response;
    response?.cork(() => response.writeStatus(`${status} ${STATUS_CODES[status]}`).end('', true));
  }

  #receiveUpgrade(response: UwsResponse, request: UwsRequest, context: unknown): void {
    const upgradeId = ++this.#lastUpgradeId;
    const headers: Record<string, string> = {};
    request.forEach((name, value) => {
      headers[name] = value;
    });
    const deadline = setTimeout(() => this.refuseUpgrade(upgradeId, 503), ANSWER_TIMEOUT_MS);
    this.#waiting.set(upgradeId, { response, headers, context, deadline });
    response.onAborted(() => this.#take(upgradeId));
    const address = Buffer.from(response.getRemoteAddressAsText()).toString();
    if (this.#waiting.size > MAX_WAITING) this.refuseUpgrade(upgradeId, 503);
    else this.#sendUpgradeRequest({ type: 'upgrade_request', upgradeId, url: request.getUrl(), headers, address });
  }

  #take(upgradeId: number): PendingUpgrade | undefined {
    const waiting = this.#waiting.get(upgradeId);
    this.#waiting.delete(upgradeId);
    clearTimeout(waiting?.deadline);
    return waiting;
  }
}

function listenOnFirstFree(app: UwsApp, uws: Uws, { host, firstPort, lastPort }: UwsSettings): number {
  for (let port = firstPort; port <= lastPort; port++) {
    let listening = false;
    app.listen(host, port, uws.LIBUS_LISTEN_EXCLUSIVE_PORT, (token) => {
      listening = Boolean(token);
    });
    if (listening) return port;
  }
  throw new Error(`No port from ${firstPort} to ${lastPort} is free on ${host}. Widen uws.firstPort to uws.lastPort.`);
}
