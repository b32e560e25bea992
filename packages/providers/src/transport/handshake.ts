import type { IncomingMessage } from 'node:http';
import type { ProviderError } from '@trunkline/core';
import WebSocket from 'ws';
import { type QueuedConnection, queueConnection } from './connect-queue.ts';
import { type Endpoint, MAX_REFUSAL_LENGTH } from './endpoint.ts';
import { resumingAgent } from './tls.ts';

const OPTIONS = { perMessageDeflate: false, maxPayload: 4 * 2 ** 20, closeTimeout: 1000 };

export interface HandshakeListener {
  opened(socket: WebSocket): void;
  /**
   * Reports a failed handshake, a later socket error, or the error that cancelling causes. The call is never
   * synchronous.
   */
  failed(error: ProviderError): void;
}

function readRefusal(endpoint: Endpoint, response: IncomingMessage, failed: HandshakeListener['failed']): void {
  let body = '';
  const fail = () => failed(endpoint.refusal(response.statusCode ?? 500, body, response.headers['retry-after']));
  response.setEncoding('utf8').on('end', fail).on('error', fail);
  response.on('data', (text) => {
    body += text;
    if (body.length > MAX_REFUSAL_LENGTH) fail();
  });
}

/** Queues the opening of a WebSocket. Cancelling terminates the socket at any stage. */
export function openSocket(endpoint: Endpoint, url: URL, { opened, failed }: HandshakeListener): QueuedConnection {
  return queueConnection(() => {
    try {
      const agent = /^(wss|https):$/.test(url.protocol) ? resumingAgent() : undefined;
      const socket: WebSocket = new WebSocket(url, { ...OPTIONS, agent, headers: endpoint.headers })
        .on('open', () => opened(socket))
        .on('unexpected-response', (_request, response) => readRefusal(endpoint, response, failed))
        .on('error', (error) => failed(endpoint.unreachable(error)));
      return () => socket.terminate();
    } catch (error) {
      // The constructor throws if, for example, the key holds a character that is invalid in a header.
      queueMicrotask(() => failed(endpoint.unreachable(error as Error)));
      return undefined;
    }
  });
}
