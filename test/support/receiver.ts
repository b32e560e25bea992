import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';

const secret = `whsec_${Buffer.alloc(32, 7).toString('base64')}`;

/** Takes after-call webhooks, and keeps the records whose signature is right. */
export async function startReceiver() {
  const records = [];
  const server = createServer(async (request, response) => {
    records.push(new Webhook(secret).verify(await text(request), request.headers).data);
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  return { records, config: { webhooks: [{ url, secret }] }, close: () => server.close() };
}
