import { MAX_PAGE, MAX_SEARCH_LENGTH, RecordQueryError, type RecordService } from '@trunkline/records';
import { HTTPException } from 'hono/http-exception';
import { z } from 'zod';
import { type AdminRoute, route } from './route.ts';

const NO_RECORD = 'There is no such record.';
export const RECORDS_AWAY = { 503: 'The jobs process did not answer.' };

export const searchWords = z.string().max(MAX_SEARCH_LENGTH).optional().describe('Words that must all be found.');
const pageQuery = z.strictObject({
  cursor: z.string().optional().describe('The "next" of the page before.'),
  limit: z.coerce.number().int().min(1).max(MAX_PAGE).optional().describe('Default: 50.'),
});

export function fromRecords<Result>(request: Promise<Result>): Promise<Result> {
  return request.catch((error: Error) => {
    throw new HTTPException(error instanceof RecordQueryError ? 400 : 503, { message: error.message });
  });
}

export function recordRoutes(records: RecordService): AdminRoute[] {
  const replay = async (id?: string) => ({ replayed: await fromRecords(records.replay(id)) });
  return [
    route(
      'GET',
      '/v1/records',
      {
        operationId: 'listRecords',
        summary: 'Ended calls, the most recent first',
        query: pageQuery.extend({
          search: searchWords,
          agent: z.string().optional(),
          endReason: z.string().optional(),
        }),
        answer: 'Records',
        refusals: RECORDS_AWAY,
      },
      ({ query }) => fromRecords(records.list(query)),
    ),
    route(
      'DELETE',
      '/v1/records/:id',
      {
        operationId: 'deleteRecord',
        summary: "Delete every copy of a call's record",
        refusals: { 404: NO_RECORD, ...RECORDS_AWAY },
      },
      async ({ params }) => {
        if (!(await fromRecords(records.delete(params.id)))) throw new HTTPException(404, { message: NO_RECORD });
      },
    ),
    route(
      'GET',
      '/v1/webhooks/failed',
      {
        operationId: 'listFailedWebhooks',
        summary: 'Webhook deliveries that used up their retries',
        query: pageQuery,
        answer: 'FailedWebhooks',
        refusals: RECORDS_AWAY,
      },
      ({ query }) => fromRecords(records.failedWebhooks(query)),
    ),
    route(
      'POST',
      '/v1/webhooks/replay',
      {
        operationId: 'replayWebhooks',
        summary: 'Send every failed webhook again',
        answer: 'Replayed',
        refusals: RECORDS_AWAY,
      },
      () => replay(),
    ),
    route(
      'POST',
      '/v1/webhooks/replay/:id',
      {
        operationId: 'replayWebhook',
        summary: 'Send one failed webhook again',
        answer: 'Replayed',
        refusals: RECORDS_AWAY,
      },
      ({ params }) => replay(params.id),
    ),
  ];
}
