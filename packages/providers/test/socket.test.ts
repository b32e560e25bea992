import { EventEmitter, once } from 'node:events';
import { jest } from '@jest/globals';
import { TELEPHONE } from '@trunkline/audio';
import { WebSocketServer } from 'ws';
import { createSts, createStt, createTts, stsConfig, sttConfig, ttsConfig } from '../src/index.ts';

let server, url, closable;

// The heartbeat is the only interval, so the tests beat it themselves while the sockets stay real.
const REAL = [
  'setTimeout',
  'clearTimeout',
  'setImmediate',
  'nextTick',
  'queueMicrotask',
  'performance',
  'hrtime',
  'Date',
];
beforeEach(() => jest.useFakeTimers({ doNotFake: REAL }));
afterEach(() => {
  closable.close();
  for (const client of server.clients) client.terminate();
  server.close();
  jest.useRealTimers();
});

async function serve(options = {}) {
  server = new WebSocketServer({ host: '127.0.0.1', port: 0, ...options });
  await once(server, 'listening');
  url = `ws://127.0.0.1:${server.address().port}`;
}

function listen(provider = 'deepgram') {
  const failure = new Promise((error) => {
    const stt = createStt(sttConfig.parse({ provider, url, apiKey: 'secret' }), {});
    closable = stt.open({ format: TELEPHONE, language: 'en' }, { transcript() {}, error });
  });
  return { stream: closable, failure };
}

async function connected(provider?) {
  const call = listen(provider);
  call.stream.finalize();
  const [socket] = await once(server, 'connection');
  await once(socket, 'message');
  return { ...call, socket };
}

test('μ-law written during the handshake arrives untouched and in order', async () => {
  await serve();
  const { stream } = listen();
  const audio = Uint8Array.from({ length: 256 }, (_, i) => i);
  for (const piece of [audio.slice(0, 100), new Uint8Array(0), audio.slice(100)]) stream.write(piece);
  const [socket, request] = await once(server, 'connection');
  const messages = [];
  await new Promise((resolve) => socket.on('message', (data) => messages.push(data) === 2 && resolve()));
  expect(Buffer.concat(messages).equals(audio)).toBe(true);
  expect(request.url).toContain('encoding=mulaw&sample_rate=8000');
  expect(request.headers['sec-websocket-extensions']).toBeUndefined();
});

test('an idle Deepgram stream is kept alive, and says goodbye', async () => {
  await serve();
  const { socket, stream } = await connected();
  jest.advanceTimersByTime(4000);
  expect(String((await once(socket, 'message'))[0])).toBe('{"type":"KeepAlive"}');
  stream.close();
  expect(String((await once(socket, 'message'))[0])).toBe('{"type":"CloseStream"}');
  expect(jest.getTimerCount()).toBe(0);
});

test('a connection that answers no ping is given up', async () => {
  await serve({ autoPong: false });
  const { failure } = await connected();
  jest.advanceTimersByTime(7500);
  expect(await failure).toMatchObject({ fatal: false, message: 'deepgram: stopped answering pings' });
});

test('a handshake that is never answered is given up', async () => {
  await serve({ verifyClient: (_info, _accept) => {} });
  const { failure } = listen();
  jest.advanceTimersByTime(4500);
  expect((await failure).message).toBe('deepgram: did not answer the handshake');
});

test('what waits to be sent is bounded', async () => {
  await serve({ verifyClient: (_info, _accept) => {} });
  const { stream, failure } = listen();
  for (let i = 0; i < 200; i++) stream.write(new Uint8Array(8000));
  expect((await failure).message).toMatch(/stopped taking/);
});

test.each([
  ['deepgram', 1008, 'DATA-0000', true],
  ['deepgram', 1011, 'NET-0001', false],
  ['assemblyai', 1008, 'Unauthorized Connection: secret', true],
  ['assemblyai', 1008, 'Unauthorized Connection: Too many concurrent sessions', false],
  ['assemblyai', 3008, 'Session expired', false],
])('%s closing with %d %s is fatal: %s', async (provider, code, reason, fatal) => {
  await serve();
  const { socket, failure } = await connected(provider);
  socket.close(code, reason);
  expect(await failure).toMatchObject({ fatal, message: expect.not.stringContaining('secret') });
});

test.each([
  [1008, 'Unauthorized Connection: Too many concurrent sessions'],
  [3009, 'See Error message for details'],
])('AssemblyAI closing with %d %s is a rate limit', async (code, reason) => {
  await serve();
  const { socket, failure } = await connected('assemblyai');
  socket.close(code, reason);
  expect(await failure).toMatchObject({ fatal: false, rateLimited: true });
});

test('an AssemblyAI session that never begins is not accepted, though its socket is open', async () => {
  await serve();
  const { stream } = await connected('assemblyai');
  const accepted = stream.accepted();
  jest.advanceTimersByTime(4500);
  await expect(accepted).rejects.toThrow('assemblyai: did not begin the session');
});

test('an AssemblyAI turn keeps its words if the next overtakes its formatted copy', async () => {
  await serve();
  const finals = [];
  const ended = new Promise((resolve) => {
    const transcript = ({ text, final }) => final && finals.push(text) && text === 'Two.' && resolve();
    const stt = createStt(sttConfig.parse({ provider: 'assemblyai', url, apiKey: 'k' }), {});
    closable = stt.open({ format: TELEPHONE, language: 'en' }, { transcript });
  });
  const [socket] = await once(server, 'connection');
  for (const [turn_order, transcript] of [
    [0, 'one'],
    [1, 'two'],
    [0, 'One.'],
    [1, 'Two.'],
  ]) {
    const turn = { turn_order, transcript, turn_is_formatted: transcript.endsWith('.'), end_of_turn: true, words: [] };
    socket.send(JSON.stringify({ type: 'Turn', ...turn }));
  }
  await ended;
  expect(finals).toEqual(['one', 'Two.']);
});

test('MiniCPM-o need answer no ping while it loads its weights, and must afterwards', async () => {
  await serve({ autoPong: false });
  const sts = createSts(stsConfig.parse({ provider: 'minicpm', url }), {});
  const events = new EventEmitter();
  const listener = { alive() {}, ready: () => events.emit('ready'), error: (error) => events.emit('failed', error) };
  closable = sts.open({ instructions: '', history: [] }, listener);
  const [socket] = await once(server, 'connection');
  await once(socket, 'message');
  const failed = once(events, 'failed');
  jest.advanceTimersByTime(60_000);
  socket.send('{"type":"session.created"}');
  expect(await Promise.race([once(events, 'ready'), failed])).toEqual([]);
  jest.advanceTimersByTime(7500);
  expect((await failed)[0].message).toBe('minicpm: stopped answering pings');
});

test.each(['not json', 'null', '{"type":"Results"}'])('the message %s ends only its own stream', async (message) => {
  await serve();
  const { socket, failure } = await connected();
  socket.send(message);
  expect((await failure).message).toMatch(/^deepgram: sent a message that/);
});

test.each([
  ['deepgram', { type: 'Results', channel: { alternatives: [{ transcript: 7 }] } }],
  ['flux', { type: 'TurnInfo', event: 'Update' }],
  ['assemblyai', { type: 'Turn', turn_order: 0, end_of_turn: true, turn_is_formatted: true, words: [] }],
])('a transcript from %s that is not text is its fault, and reaches no listener', async (provider, message) => {
  await serve();
  const { failure } = listen(provider);
  const [socket] = await once(server, 'connection');
  socket.send(JSON.stringify(message));
  expect((await failure).message).toMatch(/sent a message that could not be handled/);
});

test('Aura moves to a new socket rather than pass 20 flushes a minute', async () => {
  await serve();
  const flushes = [];
  server.on('connection', (socket) => {
    const index = flushes.push(0) - 1;
    socket.on(
      'message',
      (data) => JSON.parse(data).type === 'Flush' && ++flushes[index] && socket.send('{"type":"Flushed"}'),
    );
  });
  closable = createTts(ttsConfig.parse({ provider: 'aura', url, apiKey: 'k' }), {}).open({
    format: TELEPHONE,
    language: 'en',
  });
  for (let i = 0; i < 25; i++) await new Promise((done, error) => closable.speak('Hi.', { done, error }));
  expect(flushes).toEqual([20, 5]);
});

test('a Cartesia voice speaks on a neighbour’s connection, even if the neighbour leaves', async () => {
  let handshakes = 0;
  await serve({ verifyClient: (_info, accept) => handshakes++ === 0 && accept(true) });
  const tts = createTts(ttsConfig.parse({ provider: 'cartesia', url, apiKey: 'k', voice: 'v' }), {});
  const open = () => tts.open({ format: TELEPHONE, language: 'en' });
  const speak = (voice, text) => new Promise((done, error) => voice.speak(text, { done, error }));
  const neighbour = open();
  const [socket] = await once(server, 'connection');
  const texts = [];
  socket.on('message', (data) => {
    const { context_id, transcript } = JSON.parse(data);
    texts.push(transcript);
    socket.send(JSON.stringify({ type: 'done', context_id }));
  });
  await speak(neighbour, 'Mine.');
  closable = open();
  const borrowed = speak(closable, 'Borrowed.');
  neighbour.close();
  await borrowed;
  closable.close();
  await once(socket, 'close');
  expect(texts).toEqual(['Mine.', 'Borrowed.']);
});
