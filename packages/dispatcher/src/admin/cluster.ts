import { Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { z } from 'zod';
import type { Node } from '../node.ts';
import type { WorkerProcess } from '../workers/worker-process.ts';
import { readBody } from './body.ts';

const providerSwitch = z.strictObject({ enabled: z.boolean() });

function describeWorker({ id, pid, state, callIds, vitals, generation }: WorkerProcess) {
  return { id, pid, state, calls: callIds.size, generation: generation?.id, ...vitals };
}

function describeNode(node: Node) {
  return {
    ...node.status,
    pid: process.pid,
    ready: node.admission.open,
    seats: node.admission.totalSeats,
    generation: node.fleet.generation.id,
    restarting: node.restarting,
    callsToMove: node.mover.pending.length,
    redisUp: node.directory.healthy,
    agents: [...node.fleet.generation.agents.keys()],
    disabledProviders: node.directory.disabledProviders(),
    spares: node.fleet.inState('spare').map(describeWorker),
  };
}

export type WorkerView = ReturnType<typeof describeWorker>;
export type NodeView = ReturnType<typeof describeNode>;

export function clusterRoutes(node: Node): Hono {
  return new Hono()
    .get('/node', (context) => context.json(describeNode(node)))
    .get('/nodes', (context) => context.json([node.status, ...node.directory.peers()]))
    .get('/workers', (context) => context.json(node.workers().map(describeWorker)))
    .post('/drain', (context) => {
      node.drain();
      return context.json(describeNode(node), 202);
    })
    .post('/restart', async (context) => {
      const result = await node.restart().catch((error: Error) => {
        throw new HTTPException(409, { message: error.message });
      });
      return context.json(result);
    })
    .put('/providers/:name{[\\w.:-]{1,100}}', async (context) => {
      const { enabled } = await readBody(context, providerSwitch);
      const name = context.req.param('name');
      await node.directory.setProviderDisabled(name, !enabled);
      node.shareDisabledProviders();
      return context.json({ name, enabled });
    });
}
