import { once } from 'node:events';
import { createServer } from 'node:http';
import { pcm16 } from '@trunkline/audio';
import fc from 'fast-check';
import { anthropicHistory } from '../src/anthropic/history.ts';
import { createLlm, createTts, llmConfig, ttsConfig } from '../src/index.ts';

let answer;
const requests = [];
const server = createServer(async (request, response) => {
  const body = Buffer.concat(await request.toArray()).toString();
  requests.push({ path: request.url, body: body && JSON.parse(body) });
  await answer(response);
});
await once(server.listen(0, '127.0.0.1'), 'listening');
afterAll(() => server.close().closeAllConnections());
const account = { url: `http://127.0.0.1:${server.address().port}/v1/`, apiKey: 'sk-secret', model: 'm' };

const events = (...all) =>
  all.map((data) => `data: ${typeof data === 'string' ? data : JSON.stringify(data)}\n\n`).join('');
const delta = (value, finish?) => ({ choices: [{ delta: value, finish_reason: finish }] });
const call = (fields, name, input) => delta({ tool_calls: [{ ...fields, function: { name, arguments: input } }] });
const llm = (provider = 'openai', config = {}) => createLlm(llmConfig.parse({ provider, ...account, ...config }), {});

async function chat(body, { provider = llm(), messages = [{ role: 'user', content: 'Hi' }] } = {}) {
  answer = typeof body === 'string' ? (response) => response.end(body) : body;
  let text = '';
  const result = await provider.complete(
    { messages, tools: [] },
    (piece) => (text += piece),
    new AbortController().signal,
  );
  return { ...result, text };
}

test("an address's user and password reach the proxy in front of a service", async () => {
  const provider = llm('ollama', { url: account.url.replace('//', '//me:p%40ss@'), apiKey: undefined });
  const echo = (response) =>
    response.end(events(delta({ content: response.req.headers.authorization }, 'stop'), '[DONE]'));
  expect((await chat(echo, { provider })).text).toBe(`Basic ${btoa('me:p@ss')}`);
});

test('text is whole wherever the network cuts it', async () => {
  const bytes = Buffer.from(events(delta({ content: '네, 두 명 ' }), delta({ content: '🙂' }, 'stop'), '[DONE]'));
  const cutAt = (at) => (response) => response.write(bytes.subarray(0, at), () => response.end(bytes.subarray(at)));
  await fc.assert(
    fc.asyncProperty(
      fc.integer({ min: 1, max: bytes.length }),
      async (at) => (await chat(cutAt(at))).text === '네, 두 명 🙂',
    ),
    { seed: 1, numRuns: 60 },
  );
});

test("reasoning is not spoken, and Groq's usage is read", async () => {
  const usage = { prompt_tokens: 7, completion_tokens: 3 };
  const body = events(delta({ reasoning: 'hm' }), delta({ reasoning_content: 'hm' }), {
    ...delta({ content: 'Yes.' }, 'stop'),
    x_groq: { usage },
  });
  expect(await chat(body)).toMatchObject({ text: 'Yes.', usage: { inputTokens: 7, outputTokens: 3 } });
});

test.each([
  [
    'interleaved by index',
    [call({ index: 0, id: 'a' }, 'x', '{"n"'), call({ index: 1, id: 'b' }, 'y', ''), call({ index: 0 }, null, ':1}')],
  ],
  ['all at index 0', [call({ index: 0, id: 'a' }, 'x', '{"n":1}'), call({ index: 0, id: 'b' }, 'y', '{}')]],
  ['with neither index nor id', [call({ id: '' }, 'x', '{"n":1}'), call({ id: '' }, 'y', '{}')]],
  ['with objects for arguments', [call({ index: 0, id: 'a' }, 'x', { n: 1 }), call({ index: 1, id: 'b' }, 'y', {})]],
])('tool calls %s are told apart', async (_name, chunks) => {
  const { toolCalls } = await chat(events(...chunks, delta({}, 'stop')));
  expect(toolCalls).toMatchObject([
    { name: 'x', arguments: '{"n":1}' },
    { name: 'y', arguments: '{}' },
  ]);
  expect(new Set(toolCalls.map(({ id }) => id).filter(Boolean)).size).toBe(2);
});

test('Gemini gets its signatures back, and a stand-in for a call that it did not make', async () => {
  const provider = llm('gemini');
  const signed = call({ id: 'a', extra_content: { google: { thought_signature: 'signed' } } }, 'x', '{}');
  const { toolCalls } = await chat(events(signed, '[DONE]'), { provider });
  const messages = [
    { role: 'assistant', content: '', toolCalls: [...toolCalls, { id: 'b', name: 'y', arguments: '{' }] },
  ];
  await chat(events('[DONE]'), { provider, messages });
  const sent = requests.at(-1).body.messages[0].tool_calls;
  expect(sent.map((one) => one.extra_content.google.thought_signature)).toEqual([
    'signed',
    'skip_thought_signature_validator',
  ]);
});

test("a preset's fields yield to extraBody", async () => {
  await chat(events('[DONE]'), { provider: llm('ollama', { maxTokens: 9 }) });
  expect(requests.at(-1)).toMatchObject({
    path: '/v1/chat/completions',
    body: { reasoning_effort: 'none', max_tokens: 9 },
  });
  await chat(events('[DONE]'), { provider: llm('ollama', { extraBody: { reasoning_effort: 'low' } }) });
  expect(requests.at(-1).body.reasoning_effort).toBe('low');
});

const status = (code, body, headers?) => (response) => response.writeHead(code, headers).end(body);

test.each([
  ['openai', events(delta({ content: 'Half a' })), { fatal: false }, /ended its answer early/],
  ['openai', '{"choices":[{"message":{"content":"Hi"}}]}', { fatal: false }, /does not stream/],
  ['openai', events('private words'), { fatal: false }, /not JSON$/],
  ['openai', events({ x_groq: { error: 'over capacity' } }), { fatal: false }, /over capacity/],
  ['openai', events({ error: { code: 400, message: 'too long' } }), { fatal: true }, /too long/],
  [
    'openai',
    status(401, '{"error":{"message":"Wrong key sk-se***et"}}'),
    { fatal: true },
    /refused \(HTTP 401\)\. Check apiKey\.$/,
  ],
  ['openai', status(403, 'sk-secret may not'), { fatal: true }, /HTTP 403 … may not/],
  ['openai', status(429, '', { 'retry-after': '2' }), { fatal: false, retryAfterMs: 2000 }, /429/],
  ['openai', status(502, 'x'.repeat(1e6)), { fatal: false }, /^.{0,220}$/],
  ['openai', status(307, '', { location: '/elsewhere' }), { fatal: true }, /307/],
  [
    'anthropic',
    events({ type: 'error', error: { type: 'overloaded_error', message: '' } }),
    { fatal: false },
    /overloaded/,
  ],
  ['anthropic', events({ type: 'error', error: { type: 'billing_error', message: '' } }), { fatal: true }, /billing/],
  ['anthropic', events({ type: 'ping' }), { fatal: false }, /early/],
])('%#: %s tells fatal failures from passing ones, and leaks nothing', async (name, body, fields, message) => {
  await expect(chat(body, { provider: llm(name) })).rejects.toMatchObject({
    ...fields,
    message: expect.stringMatching(message),
  });
});

test.each([
  ['a WAV file', status(200, 'RIFF....WAVE')],
  ['application/json', status(200, '{"error":"quota"}', { 'content-type': 'application/json' })],
])('speech that comes as %s is an error, and no byte of it plays', async (what, respond) => {
  answer = respond;
  const heard = [];
  const voice = createTts(ttsConfig.parse({ provider: 'openai', ...account }), {}).open({
    format: pcm16(24_000),
    language: 'en',
  });
  const error = await new Promise((resolve) =>
    voice.speak('Hi', { audio: (bytes) => heard.push(bytes), done: resolve, error: resolve }),
  );
  expect([error.message, heard]).toEqual([expect.stringContaining(what), []]);
});

test("any history becomes alternating turns that Anthropic's API takes", () => {
  const message = fc.record({
    role: fc.constantFrom('system', 'user', 'assistant'),
    content: fc.constantFrom('', ' ', 'words'),
  });
  const property = fc.property(fc.array(message), (history) => {
    const { messages } = anthropicHistory(history);
    expect(messages.map(({ role }) => role[0]).join('')).toMatch(/^(ua)*u$/);
    const texts = messages
      .flatMap(({ content }) => content.map(({ text }) => text))
      .filter((text) => !text.startsWith('('));
    expect(texts).toEqual(
      history.filter(({ role, content }) => role !== 'system' && content.trim()).map(() => 'words'),
    );
  });
  fc.assert(property, { seed: 1 });
});
