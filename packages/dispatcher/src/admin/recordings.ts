import { open } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';

export function recordingRoutes(pathOf: (callId: string) => string): Hono {
  return new Hono().get('/calls/:id/recording', async (context) => {
    const file = await open(pathOf(context.req.param('id'))).catch(() => {
      throw new HTTPException(404, { message: 'This node has no recording of that call.' });
    });
    return context.body(Readable.toWeb(file.createReadStream()) as ReadableStream, 200, {
      'content-type': 'audio/wav',
    });
  });
}
