import { HTTPException } from 'hono/http-exception';
import type { Node } from '../node.ts';
import { type RecordsHealthSource, unreadyReason } from './readiness.ts';
import { type AdminRoute, route } from './route.ts';

export function healthRoutes(node: Node, records: RecordsHealthSource): AdminRoute[] {
  return [
    route(
      'GET',
      '/healthz',
      { operationId: 'checkHealth', summary: 'Whether the dispatcher answers', answer: 'text/plain' },
      ({ context }) => context.text('ok'),
    ),
    route(
      'GET',
      '/readyz',
      {
        operationId: 'checkReadiness',
        summary: 'Whether this node can serve a new call and keep its record',
        answer: 'text/plain',
        refusals: { 503: 'It cannot, and the error says why.' },
      },
      ({ context }) => {
        const message = unreadyReason(node, records);
        if (message === undefined) return context.text('ready');
        throw new HTTPException(503, { message });
      },
    ),
    route(
      'GET',
      '/metrics',
      { operationId: 'getMetrics', summary: "This node's metrics, for Prometheus", answer: 'text/plain' },
      async ({ context }) =>
        context.body(await node.metrics.scrape(), 200, { 'content-type': node.metrics.contentType }),
    ),
  ];
}
