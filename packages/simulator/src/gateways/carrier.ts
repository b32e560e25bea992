import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { Caller } from '../caller/caller.ts';
import { twilioDialer } from '../twilio/twilio-line.ts';
import { callWebhook } from '../twilio/webhook.ts';

/** A status is the REST service's own refusal. */
export type Callee = 'answer' | 'busy' | 'no_answer' | 'failed' | { readonly status: number };

export interface CarriedCall {
  readonly to: string;
  readonly from: string;
  readonly ringMs: number;
  /** The person who picked up. */
  caller?: Caller;
}

export interface CarrierOptions {
  readonly secret?: string;
  readonly callee?: (call: CarriedCall) => Callee | Promise<Callee>;
}

/** The vendors' REST services for dialling out. */
export async function startSimulatedCarrier({ secret = 'simulated-secret', callee }: CarrierOptions = {}) {
  const calls: CarriedCall[] = [];
  const closed = new AbortController();
  const server = createServer(async (request, response) => {
    const form = Object.fromEntries(new URLSearchParams(await text(request)));
    const { To: to = '', From: from = '', Url = '', StatusCallback: url = '' } = form;
    if (request.headers.authorization !== `Basic ${btoa(`AC1:${secret}`)}`) return response.writeHead(401).end();
    const call: CarriedCall = { to, from, ringMs: 1000 * Number(form.Timeout) };
    const deciding = callee?.(call) ?? 'answer';
    if (typeof deciding === 'object' && 'status' in deciding) return response.writeHead(deciding.status).end();
    calls.push(call);
    response.writeHead(201).end(JSON.stringify({ sid: `CA${calls.length}` }));
    const outcome = await deciding;
    if (outcome === 'answer') call.caller = new Caller(twilioDialer(Url, { authToken: secret, from, to }));
    await call.caller?.ended;
    const fields = { CallStatus: outcome === 'answer' ? 'completed' : String(outcome).replace('_', '-') };
    return callWebhook({ url, method: 'POST', fields, authToken: secret, signal: closed.signal }).catch(() => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    calls,
    gateways: { twilio: { authToken: secret, accountSid: 'AC1', url } },
    async close() {
      closed.abort();
      server.close().closeAllConnections();
      await Promise.all(calls.map(({ caller }) => caller?.hangUp()));
    },
  };
}
