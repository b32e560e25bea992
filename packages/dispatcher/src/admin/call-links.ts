import { Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import type { Node } from '../node.ts';

/** For each agent, an address at which an operator can call it from a browser. */
export function callLinkRoutes(node: Node): Hono {
  return new Hono().get('/call-links', (context) => {
    const { gateways, agents } = node.fleet.generation;
    const callLink = gateways.get('browser')?.callLink;
    if (!callLink)
      throw new HTTPException(409, { message: 'Browser calls are off. Add gateways.browser to the config.' });
    context.header('cache-control', 'no-store');
    return context.json([...agents.keys()].map((agent) => ({ agent, url: callLink(agent) })));
  });
}
