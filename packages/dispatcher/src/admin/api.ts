import type { RecordService } from '@trunkline/store';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { HTTPException } from 'hono/http-exception';
import type { Node } from '../node.ts';
import { servePage } from '../pages.ts';
import { activityRoutes } from './activity.ts';
import { bearsToken } from './auth.ts';
import { callLinkRoutes } from './call-links.ts';
import { callRoutes } from './calls.ts';
import { clusterRoutes } from './cluster.ts';
import { eventRoutes } from './events.ts';
import { recordingRoutes } from './recordings.ts';
import { recordRoutes } from './records.ts';

const MAX_BODY_BYTES = 64 * 1024;

export interface AdminOptions {
  readonly token: string;
  readonly consoleDir: string;
  readonly records: RecordService;
  recordingPath(callId: string): string;
}

export function adminRoutes(node: Node, { token, consoleDir, records, recordingPath }: AdminOptions): Hono {
  const app = new Hono();
  app.get('/healthz', (context) => context.text('ok'));
  app.get('/readyz', (context) =>
    node.admission.open ? context.text('ready') : context.text(node.draining ? 'draining' : 'starting', 503),
  );
  app.get('/metrics', async (context) =>
    context.body(await node.metrics.scrape(), 200, { 'content-type': node.metrics.contentType }),
  );

  app.use('/v1/*', async (context, next) => {
    if (bearsToken(context.req.header('authorization'), token)) return next();
    return context.json({ error: 'Send the admin token as "Authorization: Bearer TOKEN".' }, 401, {
      'www-authenticate': 'Bearer',
    });
  });
  app.use('/v1/*', bodyLimit({ maxSize: MAX_BODY_BYTES }));
  app.route('/v1', clusterRoutes(node));
  app.route('/v1/calls', callRoutes(node, records));
  app.route('/v1', recordRoutes(records));
  app.route('/v1', recordingRoutes(recordingPath));
  app.route('/v1', eventRoutes(node));
  app.route('/v1', activityRoutes(node));
  app.route('/v1', callLinkRoutes(node));
  app.get('*', servePage(consoleDir));

  app.notFound((context) => context.json({ error: 'There is no such route.' }, 404));
  app.onError((error, context) => {
    if (error instanceof HTTPException)
      return context.json({ error: error.message || 'The request was refused.' }, error.status);
    node.log.error({ err: error }, 'An admin request failed');
    return context.json({ error: 'The request failed; the log says why.' }, 500);
  });
  return app;
}
