import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { CallRecord } from '@trunkline/records';
import { Webhook } from 'standardwebhooks';

export interface Delivery {
  readonly id: string;
  readonly record: CallRecord;
  readonly headers: IncomingHttpHeaders;
}

/** An HTTP server that checks each webhook's signature as a user's would. Put `config` in `records.webhooks`. */
export async function startWebhookReceiver() {
  const secret = `whsec_${Buffer.alloc(32, 'not a real secret').toString('base64')}`;
  const server = createServer(async (request, response) => {
    try {
      const { headers } = request;
      const { data } = new Webhook(secret).verify(await text(request), headers as Record<string, string>) as {
        data: CallRecord;
      };
      receiver.deliveries.push({ id: String(headers['webhook-id']), record: data, headers });
      receiver.respond(response);
    } catch {
      response.writeHead(401).end();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const receiver = {
    config: { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/calls`, secret },
    /** Every attempt that had a good signature. */
    deliveries: [] as Delivery[],
    /** Replace this to make the receiver fail. */
    respond: (response: ServerResponse): unknown => response.end(),
    close: () => server.close().closeAllConnections(),
  };
  return receiver;
}
