import { open } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { HTTPException } from 'hono/http-exception';
import { type AdminRoute, route } from './route.ts';

const NO_RECORDING = 'This node has no recording of that call.';

export function recordingRoutes(pathOf: (callId: string) => string): AdminRoute[] {
  return [
    route(
      'GET',
      '/v1/calls/:id/recording',
      {
        operationId: 'getRecording',
        summary: "A call's recording",
        answer: 'audio/wav',
        refusals: { 404: NO_RECORDING },
      },
      async ({ params, context }) => {
        const file = await open(pathOf(params.id)).catch(() => {
          throw new HTTPException(404, { message: NO_RECORDING });
        });
        const stream = Readable.toWeb(file.createReadStream()) as ReadableStream;
        return context.body(stream, 200, { 'content-type': 'audio/wav' });
      },
    ),
  ];
}
