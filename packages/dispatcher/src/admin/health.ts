import { HTTPException } from 'hono/http-exception';
import type { Node } from '../node.ts';
import { type Route, route } from './route.ts';

export function healthRoutes(node: Node): Route[] {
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
        summary: 'Whether this node takes new calls',
        answer: 'text/plain',
        refusals: { 503: 'It is starting or draining.' },
      },
      ({ context }) => {
        if (node.admission.open) return context.text('ready');
        throw new HTTPException(503, { message: node.draining ? 'draining' : 'starting' });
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
