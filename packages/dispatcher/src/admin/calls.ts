import type { NodeCommand } from '@trunkline/cluster';
import { applyRevisions } from '@trunkline/core';
import type { RecordService } from '@trunkline/records';
import { HTTPException } from 'hono/http-exception';
import { z } from 'zod';
import type { Dialler } from '../outbound/dialler.ts';
import { type CallSource, describeCall, listLiveCalls } from './live-calls.ts';
import { fromRecords, RECORDS_AWAY, searchWords } from './records.ts';
import { type AdminRoute, route } from './route.ts';

const REFUSALS = { 404: 'There is no such call.', 503: "The call's node cannot be reached." };
const refusal = (status: keyof typeof REFUSALS) => new HTTPException(status, { message: REFUSALS[status] });

async function deliver({ calls }: CallSource, command: NodeCommand): Promise<void> {
  const result = await calls.sendCommand(command);
  if (result !== 'delivered') throw refusal(result === 'no_such_call' ? 404 : 503);
}

async function findCall(node: CallSource, dialler: Dialler, records: RecordService, id: string) {
  const call = node.calls.get(id);
  if (call) return { ...describeCall(node, call), events: applyRevisions(call.events) };
  const elsewhere = await node.directory.liveCall(id);
  if (elsewhere) return { ...elsewhere, events: applyRevisions(elsewhere.events), state: 'live' as const };
  const ringing = dialler.ringing(id);
  if (ringing) return { ...ringing, state: 'ringing' as const };
  const record = await fromRecords(records.get(id));
  if (!record) throw refusal(404);
  return { ...record, state: 'ended' as const };
}

export function callRoutes(node: CallSource, dialler: Dialler, records: RecordService): AdminRoute[] {
  return [
    route(
      'GET',
      '/v1/calls',
      {
        operationId: 'listCalls',
        summary: "The cluster's live calls",
        query: z.strictObject({ search: searchWords }),
        answer: 'LiveCalls',
      },
      ({ query }) => listLiveCalls(node, query.search ?? ''),
    ),
    route(
      'GET',
      '/v1/calls/:id',
      {
        operationId: 'getCall',
        summary: 'A live call with its events so far, or its record',
        answer: 'Call',
        refusals: { ...REFUSALS, ...RECORDS_AWAY },
      },
      ({ params }) => findCall(node, dialler, records, params.id),
    ),
    route(
      'DELETE',
      '/v1/calls/:id',
      { operationId: 'hangUp', summary: 'Hang up, or stop the ringing', refusals: REFUSALS },
      async ({ params }) => {
        if (!(await dialler.cancel(params.id))) await deliver(node, { type: 'hang_up', callId: params.id });
      },
    ),
    route(
      'POST',
      '/v1/calls/:id/say',
      {
        operationId: 'say',
        summary: 'Have the agent say a line',
        body: z.strictObject({ text: z.string().trim().min(1).max(1000) }),
        refusals: REFUSALS,
      },
      ({ params, body }) => deliver(node, { type: 'say', callId: params.id, text: body.text }),
    ),
  ];
}
