import type { HttpBindings } from '@hono/node-server';
import type { Answer, GatewayControl, Webhook } from '@trunkline/gateways';
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import type { Node } from '../node.ts';
import { servePage } from '../pages.ts';
import { MAX_OFFER_BYTES, Reception } from './reception.ts';
import { openTicket } from './tickets.ts';

const MAX_WEBHOOK_BYTES = 64 * 1024;

type Env = { Bindings: HttpBindings; Variables: { control: GatewayControl; webhook: Webhook } };

function reply(context: Context<Env>, answer: Answer, callId?: string): Response {
  const { status, headers, body } = context.var.control.reply(answer, context.var.webhook);
  const named = callId !== undefined && answer.kind === 'stream';
  return new Response(body, { status, headers: named ? { ...headers, 'Trunkline-Call-Id': callId } : headers });
}

/** The public port's HTTP side. */
export function publicRoutes(node: Node, callPageDir: string): Hono<Env> {
  const reception = new Reception(node);
  const app = new Hono<Env>();

  function refuse(context: Context<Env>, why: 'unauthorised' | 'no_such_agent'): Response {
    node.metrics.refused(why);
    node.log.debug({ gateway: context.req.param('gateway'), why }, 'A webhook was refused');
    return reply(context, { kind: 'refuse', why });
  }

  app.post('/:gateway/*', bodyLimit({ maxSize: MAX_WEBHOOK_BYTES }), async (context, next) => {
    const control = node.fleet.generation.gateways.get(context.req.param('gateway'));
    if (!control) return context.text('That gateway is not in the config.', 404);
    const { url, headers } = context.env.incoming;
    await node.untilStarted();
    context.set('control', control);
    // Signatures cover the address that the gateway used, whatever a proxy made of it.
    context.set('webhook', { url: node.publicUrl + url, headers, body: await context.req.text() });
    return next();
  });

  app.post('/:gateway/answer', async (context) => {
    const { control, webhook } = context.var;
    const offer = control.readWebhook(webhook, false);
    if (!offer) return refuse(context, 'unauthorised');
    if (Buffer.byteLength(JSON.stringify(offer)) > MAX_OFFER_BYTES) {
      return context.text(`A call's parameters may total ${MAX_OFFER_BYTES} bytes.`, 413);
    }
    const call = reception.newCall(context.req.param('gateway'), offer, context.req.query('agent'));
    return call ? reply(context, await reception.answer(control, call), call.id) : refuse(context, 'no_such_agent');
  });

  app.post('/:gateway/resume/:token', async (context) => {
    const { control, webhook } = context.var;
    const ticket = openTicket(context.req.param('token'), control.secret, 'resume');
    if (!ticket || !control.readWebhook(webhook, true)) return refuse(context, 'unauthorised');
    return reply(context, await reception.resume(control, ticket), ticket.call.id);
  });

  const callPage = servePage(callPageDir);
  app.get('*', (context, next) => (node.fleet.generation.gateways.has('browser') ? callPage(context, next) : next()));
  return app;
}
