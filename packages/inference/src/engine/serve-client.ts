import { ProviderError } from '@trunkline/core';
import type { WebSocket } from 'ws';
import { z } from 'zod';
import { envelopeSchema, type InferenceReply, packMessage, requestSchema, unpackMessage } from '../client/messages.ts';
import type { Engine } from './engine.ts';

/** A client this far behind has stopped reading. */
const MAX_UNSENT_BYTES = 64 * 2 ** 20;
const MAX_ROUND_TRIP_MS = 2;

/** Passes one connection's requests to the engine. They are cancelled when it closes. */
export function serveClient(client: WebSocket, engine: Engine): void {
  const running = new Map<number, AbortController>();

  function send(id: number, reply: InferenceReply, payload?: Uint8Array): void {
    if (client.bufferedAmount > MAX_UNSENT_BYTES) client.terminate();
    else client.send(packMessage({ id, reply }, payload));
  }

  /** A client answers a ping after it has handled the messages before it. */
  function delivered(): Promise<void> {
    return new Promise((resolve) => {
      const done = () => {
        clearTimeout(timer);
        client.off('pong', done);
        resolve();
      };
      const timer = setTimeout(done, MAX_ROUND_TRIP_MS);
      client.on('pong', done).ping();
    });
  }

  async function answer(id: number, input: unknown, payload: Uint8Array): Promise<void> {
    const controller = new AbortController();
    running.set(id, controller);
    try {
      const request = requestSchema.safeParse(input);
      if (!request.success) throw new Error(`A local model refused the request: ${z.prettifyError(request.error)}`);
      const sendPart = (part: Uint8Array) => send(id, { type: 'part' }, part);
      const task = { payload, signal: controller.signal, send: sendPart, delivered };
      send(id, { type: 'done', result: await engine.answer(request.data, task) });
    } catch (error) {
      send(id, {
        type: 'error',
        message: (error as Error).message,
        fatal: error instanceof ProviderError && error.fatal,
      });
    } finally {
      running.delete(id);
    }
  }

  client.on('message', (message: Buffer) => {
    try {
      const { header, payload } = unpackMessage(message);
      const { id, request } = envelopeSchema.parse(header);
      if (request === undefined) running.get(id)?.abort();
      else void answer(id, request, payload);
    } catch {
      client.close(1007, 'Malformed message');
    }
  });
  client.on('error', () => client.terminate());
  client.on('close', () => {
    for (const controller of running.values()) controller.abort();
  });
}
