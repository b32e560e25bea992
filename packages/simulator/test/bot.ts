import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { WebSocketServer } from 'ws';

export const sound = (ms) => Buffer.alloc(ms * 8, 0x20);

/** A minimal Twilio bot. `routes` maps a path to TwiML verbs; a stream to /refused gets a 403. */
export async function startBot({ routes = {}, onMessage = () => {} } = {}) {
  const requests = [];
  const streams = [];
  const server = createServer(async (request, response) => {
    const fields = Object.fromEntries(new URLSearchParams(await text(request)));
    requests.push({ url: request.url, headers: request.headers, fields });
    const verbs = routes[request.url.split('?')[0]];
    if (verbs === undefined) return response.writeHead(404).end('No such route');
    response.writeHead(200, { 'trunkline-call-id': 'call-1' });
    response.end(`<Response>${verbs.replaceAll('WS', wsUrl)}</Response>`);
  });
  const sockets = new WebSocketServer({ server, verifyClient: ({ req }, done) => done(req.url !== '/refused', 403) });
  sockets.on('connection', (socket, request) => {
    const stream = {
      socket,
      request,
      texts: [],
      events: (name) => stream.texts.map((each) => JSON.parse(each)).filter(({ event }) => event === name),
      send: (event, body) => socket.send(JSON.stringify({ event, streamSid: stream.sid, ...body })),
      play: (audio) => stream.send('media', { media: { payload: audio.toString('base64') } }),
    };
    streams.push(stream);
    socket.on('message', (data) => {
      const message = JSON.parse(data);
      stream.texts.push(data.toString());
      stream.sid ??= message.streamSid;
      onMessage(message, stream);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const wsUrl = url.replace('http', 'ws');
  const close = () => {
    for (const socket of sockets.clients) socket.terminate();
    return once(server.close(), 'close');
  };
  return { url, wsUrl, requests, streams, close };
}
