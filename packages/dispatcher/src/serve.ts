import type { Server } from 'node:http';
import type { Socket } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { REATTACH_PATH, readReattachment } from '@trunkline/protocol';
import type { WebSocket } from 'ws';
import { type AdminOptions, adminRoutes } from './admin/api.ts';
import { bearsToken } from './http/auth.ts';
import { limitPipelining } from './http/pipelining.ts';
import { refuseUpgrade } from './http/upgrade.ts';
import { answerKnock } from './ingress/knocks.ts';
import { receiveStream } from './ingress/streams.ts';
import { publicRoutes } from './ingress/webhooks.ts';
import type { Node } from './node.ts';
import { inheritCalls } from './reattach/inherit-calls.ts';

/** For a client that stops reading its answer. Gateways give up on a webhook sooner. */
const STALL_MS = 20_000;
const NOT_ADMITTED = 'A stream could not be admitted';
/** Load balancers' checks may send no Host header. */
const FOR_HEALTH_CHECKS = { hostname: 'localhost' };

export function servePublic(server: Server, node: Node, callPageDir: string): void {
  node.fleet.on('message', (worker, message) => {
    if (message.type !== 'upgrade_request') return;
    answerKnock(node, worker, message).catch((error: unknown) => node.log.error({ err: error }, NOT_ADMITTED));
  });
  server.timeout = STALL_MS;
  server.on('request', limitPipelining(getRequestListener(publicRoutes(node, callPageDir).fetch, FOR_HEALTH_CHECKS)));
  server.on('upgrade', (request, socket: Socket, head) => {
    receiveStream(node, request, socket, head).catch((error: unknown) => {
      node.log.error({ err: error }, NOT_ADMITTED);
      socket.destroy();
    });
  });
}

export function serveAdmin(server: Server, node: Node, options: AdminOptions): void {
  node.metrics.watchJobs(options.records);
  node.metrics.watchRecords(options.recordsMonitor);
  server.on('request', limitPipelining(getRequestListener(adminRoutes(node, options).fetch, FOR_HEALTH_CHECKS)));
  server.on('upgrade', async (request, socket: Socket, head) => {
    socket.on('error', () => socket.destroy());
    if (request.url !== REATTACH_PATH || !bearsToken(request.headers.authorization, options.token)) {
      refuseUpgrade(socket, 401);
      return;
    }
    const { WebSocketServer } = await import('ws');
    new WebSocketServer({ noServer: true }).handleUpgrade(request, socket, head, (link) => {
      link.on('error', () => link.terminate());
      link.once('message', (data) => takeOver(node, link, String(data)));
    });
  });
}

function takeOver({ calls, directory, listeners, fleet, log }: Node, link: WebSocket, introduction: string): void {
  const reunion = readReattachment(introduction);
  if (!reunion) {
    log.error('A worker of the last dispatcher sent a malformed report, and was not taken over');
    link.terminate();
    return;
  }
  log.info({ worker: reunion.id, calls: reunion.calls.length }, 'Took over a worker from the last dispatcher');
  inheritCalls(fleet.inherit(reunion, link), reunion, {
    calls,
    directory,
    listeners,
    generation: fleet.generation,
    log,
  });
}
