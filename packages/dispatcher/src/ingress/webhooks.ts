import type { HttpBindings } from '@hono/node-server';
import type { GatewayControl, Webhook, WebhookAnswer } from '@trunkline/gateways';
import { type Context, Hono, type MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { servePage } from '../http/pages.ts';
import type { Dialler } from '../outbound/dialler.ts';
import { type Ingress, type IngressDependencies, isTooLarge, MAX_OFFER_BYTES } from './ingress.ts';
import { openToken } from './tokens.ts';

const MAX_WEBHOOK_BYTES = 64 * 1024;

type Dependencies = Omit<IngressDependencies, 'calls' | 'placement'> & { readonly dialler: Dialler };
type Env = { Bindings: HttpBindings; Variables: { control: GatewayControl; webhook: Webhook } };

function reply(context: Context<Env>, answer: WebhookAnswer, callId?: string): Response {
  const { status, headers, body } = context.var.control.reply(answer, context.var.webhook);
  const named = callId !== undefined && answer.kind === 'stream';
  return new Response(body, { status, headers: named ? { ...headers, 'Trunkline-Call-Id': callId } : headers });
}

/** The public port's HTTP routes: gateways' webhooks and the call page. */
export function publicRoutes(ingress: Ingress, deps: Dependencies, callPageDir: string): Hono<Env> {
  const { admission, countRefusal, dialler, directory, fleet, log, publicUrl } = deps;
  const app = new Hono<Env>();

  function refuse(context: Context<Env>, why: 'unauthorised' | 'no_such_agent'): Response {
    countRefusal(why);
    log.debug({ gateway: context.req.param('gateway'), why }, 'A webhook was refused');
    return reply(context, { kind: 'refuse', why });
  }

  const readRequest: MiddlewareHandler<Env, '/:gateway/*'> = async (context, next) => {
    const control = fleet.generation.gateways.get(context.req.param('gateway'));
    if (!control) return context.text('That gateway is not in the config.', 404);
    const { url, headers, method, socket } = context.env.incoming;
    if (method !== 'POST' && !control.answersGet) return context.text('Set this webhook to POST.', 405);
    const address = socket.remoteAddress ?? '';
    await admission.untilStarted();
    context.set('control', control);
    // Signatures cover the address that the gateway used, whatever a proxy made of it.
    context.set('webhook', { url: publicUrl + url, headers, address, body: await context.req.text() });
    return next();
  };
  app.post('/:gateway/*', bodyLimit({ maxSize: MAX_WEBHOOK_BYTES }), readRequest);
  app.get('/:gateway/answer', readRequest);

  // Some vendors require a URL for events, although Trunkline needs none of them.
  app.on(['GET', 'POST'], '/:gateway/events', (context) => context.body(null, 204));

  app.on(['GET', 'POST'], '/:gateway/answer', async (context) => {
    const { control, webhook } = context.var;
    if (control.isNotice?.(webhook)) return context.body(null, 204);
    const offer = control.readWebhook(webhook, false);
    if (!offer) return refuse(context, 'unauthorised');
    if (isTooLarge(offer)) return context.text(`A call's parameters may total ${MAX_OFFER_BYTES} bytes.`, 413);
    const call = ingress.newCall(context.req.param('gateway'), offer, context.req.query('agent'));
    if (!call) return refuse(context, 'no_such_agent');
    const answer = offer.callId ? ingress.answerById(control, call) : ingress.answer(control, call);
    return reply(context, await answer, call.id);
  });

  app.post('/:gateway/resume/:token', async (context) => {
    const { control, webhook } = context.var;
    if (control.isNotice?.(webhook)) return context.body(null, 204);
    const claims = openToken(context.req.param('token'), control.secret, 'resume');
    if (!claims || !control.readWebhook(webhook, true)) return refuse(context, 'unauthorised');
    return reply(context, await ingress.resume(control, claims), claims.call.id);
  });

  app.post('/:gateway/answered/:token', async (context) => {
    const { control, webhook } = context.var;
    if (control.isNotice?.(webhook)) return context.body(null, 204);
    const call = openToken(context.req.param('token'), control.secret, 'dial')?.call;
    if (!call || !control.readWebhook(webhook, true)) return refuse(context, 'unauthorised');
    const over = (await directory.status(call.id)).state === 'ended';
    const answer = over ? undefined : await ingress.answer(control, { ...call, startedAt: Date.now() });
    // A person whom we called is never transferred to the overflow number.
    return reply(context, answer?.kind === 'stream' ? answer : { kind: 'hang_up' }, call.id);
  });

  app.post('/:gateway/status/:token', async (context) => {
    const { control, webhook } = context.var;
    const call = openToken(context.req.param('token'), control.secret, 'dial')?.call;
    const status = control.readStatus?.(webhook);
    if (!status) return refuse(context, 'unauthorised');
    // A long call's last report comes after its token has expired, and says nothing new.
    if (call && status.outcome !== 'other') await dialler.unanswered(call, status);
    return context.body(null, 204);
  });

  const callPage = servePage(callPageDir);
  app.get('*', (context, next) => (fleet.generation.gateways.has('browser') ? callPage(context, next) : next()));
  return app;
}
