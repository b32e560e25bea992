import { serveStatic } from '@hono/node-server/serve-static';
import type { MiddlewareHandler } from 'hono';

export function servePage(folder: string): MiddlewareHandler {
  const files = serveStatic({ root: folder });
  return (context, next) => {
    context.header('x-frame-options', 'DENY');
    context.header('x-content-type-options', 'nosniff');
    context.header('cache-control', 'no-cache');
    return files(context, next);
  };
}
