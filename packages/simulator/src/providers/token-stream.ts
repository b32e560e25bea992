import { STANDARD } from './script.ts';
import type { HttpPeer } from './service.ts';

/** Sends server-sent events at the pace of a model, one step a token, and ends the response with the last. */
export function streamTokens({ response, at, timing }: HttpPeer, steps: readonly string[]): void {
  const firstMs = performance.now() + timing.firstTokenMs();
  let index = 0;
  const step = () => {
    if (index === 0) response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' });
    const events = steps[index++];
    if (index >= steps.length) return void response.end(events);
    response.write(events);
    at(firstMs + index * STANDARD.tokenMs, step);
  };
  at(firstMs, step);
}

/** About four bytes make a token. */
export function promptTokens({ body }: HttpPeer): number {
  return Math.ceil(body.length / 4);
}
