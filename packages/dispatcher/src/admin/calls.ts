import { MAX_SEARCH_LENGTH, type NodeCommand, type RecordService } from '@trunkline/store';
import { Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { z } from 'zod';
import type { Node } from '../node.ts';
import { parseInput, readBody } from './body.ts';
import { describeCall, listLiveCalls } from './live-calls.ts';
import { fromRecords } from './records.ts';

const listQuery = z.strictObject({ search: z.string().max(MAX_SEARCH_LENGTH).default('') });
const speech = z.strictObject({ text: z.string().trim().min(1).max(1000) });

function noSuchCall(): HTTPException {
  return new HTTPException(404, { message: 'There is no such call.' });
}

/** Gives the command to the call's node, wherever that is. */
async function command(node: Node, order: NodeCommand): Promise<void> {
  if (node.obey(order)) return;
  const status = await node.directory.status(order.callId);
  if (status.state !== 'live') throw noSuchCall();
  if (!(await node.directory.send(status.call.node, order))) {
    throw new HTTPException(503, { message: "The call's node cannot be reached." });
  }
}

export function callRoutes(node: Node, records: RecordService): Hono {
  return new Hono()
    .get('/', async (context) => {
      const { search } = parseInput(listQuery, context.req.query());
      return context.json(await listLiveCalls(node, search));
    })
    .get('/:id', async (context) => {
      const id = context.req.param('id');
      const call = node.calls.get(id);
      if (call) return context.json({ ...describeCall(node, call), events: call.events });
      const status = await node.directory.status(id);
      if (status.state === 'live') return context.json({ ...status.call, state: 'live' });
      const record = await fromRecords(records.get(id));
      if (!record) throw noSuchCall();
      return context.json({ ...record, state: 'ended' });
    })
    .delete('/:id', async (context) => {
      await command(node, { type: 'hang_up', callId: context.req.param('id') });
      return context.body(null, 204);
    })
    .post('/:id/say', async (context) => {
      const { text } = await readBody(context, speech);
      await command(node, { type: 'say', callId: context.req.param('id'), text });
      return context.body(null, 204);
    });
}
