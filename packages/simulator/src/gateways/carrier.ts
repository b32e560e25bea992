import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { Caller } from '../caller/caller.ts';
import { GATEWAY_SIMULATORS } from './catalogue.ts';
import { GatewayLine, newGatewayCall } from './gateway-line.ts';
import type { GatewaySimulator, WebhookFields } from './gateway-simulator.ts';
import { callWebhook } from './webhook.ts';

type Pickup = 'answer' | 'busy' | 'no_answer' | 'failed';

/** A promise keeps the callee's phone ringing until it settles. A status makes the REST API refuse the call. */
export type Callee = Pickup | Promise<Pickup> | { readonly status: number };

export interface CarriedCall {
  readonly to: string;
  readonly from: string;
  readonly ringMs: number;
  /** The person who picked up. */
  caller?: Caller;
}

export interface CarrierOptions {
  readonly secret?: string;
  /** Default: everyone answers. */
  readonly callee?: (call: CarriedCall) => Callee;
}

const SERVICES = Object.entries(GATEWAY_SIMULATORS).flatMap(([name, simulator]) =>
  simulator.rest ? { name, simulator, rest: simulator.rest } : [],
);

/** The vendors' REST services for dialling out, on one port. */
export async function startSimulatedCarrier({
  secret = 'simulated-secret',
  callee = () => 'answer',
}: CarrierOptions = {}) {
  const calls: CarriedCall[] = [];
  const closed = new AbortController();

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const reply = (status: number, body: object) =>
      void response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    const { simulator, rest } = SERVICES.find(({ rest }) => rest.path === request.url) ?? {};
    if (!simulator || !rest || request.method !== 'POST') return reply(404, { message: 'Not found' });
    if (!rest.accepts(request.headers.authorization ?? '', secret)) return reply(401, { message: 'Authenticate' });
    const { to, from, answerUrl, statusUrl, ringSeconds } = rest.read(await text(request));
    const call: CarriedCall = { to, from, ringMs: 1000 * ringSeconds };
    const pickup = callee(call);
    if (typeof pickup === 'object' && 'status' in pickup) return reply(pickup.status, { message: 'Refused' });
    const party = { ...newGatewayCall({ authToken: secret, from, to }), outbound: true };
    calls.push(call);
    reply(201, rest.created(party.id));
    const outcome = await pickup;
    if (outcome === 'answer' && !closed.signal.aborted) {
      // The REST request has set the method, so the simulator's own `begin` does not apply.
      const posting: GatewaySimulator = { ...simulator, begin: undefined };
      call.caller = new Caller((handset) => new GatewayLine(posting, answerUrl, party, {}, handset));
      await call.caller.ended;
    }
    const fields = rest.status(outcome === 'answer' ? 'completed' : outcome);
    const status = simulator.request({ name: 'Webhook', url: statusUrl, fields }, party);
    // As with the vendors, a status that cannot be delivered is lost.
    await callWebhook(status, closed.signal).catch(() => {});
  }

  const server = createServer((request, response) => {
    serve(request, response).catch(
      (error: Error) => response.headersSent || response.writeHead(400).end(error.message),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const configs = SERVICES.map(({ name, simulator, rest }) => [
    name,
    { ...simulator.config(secret), ...rest.account(secret), url },
  ]);
  return {
    calls,
    /** A server's config for each gateway that can dial. */
    gateways: Object.fromEntries(configs) as Record<string, WebhookFields>,
    async close() {
      closed.abort();
      server.close().closeAllConnections();
      await Promise.all(calls.map(({ caller }) => caller?.hangUp()));
    },
  };
}
