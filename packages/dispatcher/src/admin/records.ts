import { RecordQueryError, type RecordService } from '@trunkline/store';
import { Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { z } from 'zod';
import { parseInput } from './body.ts';

const pageQuery = z.strictObject({
  cursor: z.string().optional(),
  limit: z.coerce.number().int().positive().optional(),
});
const recordQuery = pageQuery.extend({
  search: z.string().optional(),
  agent: z.string().optional(),
  endReason: z.string().optional(),
});

export function fromRecords<Result>(request: Promise<Result>): Promise<Result> {
  return request.catch((error: Error) => {
    throw new HTTPException(error instanceof RecordQueryError ? 400 : 503, { message: error.message });
  });
}

export function recordRoutes(records: RecordService): Hono {
  return new Hono()
    .get('/records', async (context) =>
      context.json(await fromRecords(records.list(parseInput(recordQuery, context.req.query())))),
    )
    .delete('/records/:id', async (context) => {
      if (await fromRecords(records.delete(context.req.param('id')))) return context.body(null, 204);
      throw new HTTPException(404, { message: 'There is no such record.' });
    })
    .get('/webhooks/failed', async (context) =>
      context.json(await fromRecords(records.failedWebhooks(parseInput(pageQuery, context.req.query())))),
    )
    .post('/webhooks/replay/:id?', async (context) =>
      context.json({ replayed: await fromRecords(records.replay(context.req.param('id'))) }),
    );
}
