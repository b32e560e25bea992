import { once } from 'node:events';
import { createServer } from 'node:http';
import { pcm16 } from '@trunkline/audio';
import fc from 'fast-check';
import { anthropicHistory } from '../src/anthropic/history.ts';
import { createLlm, createStt, createTts, llmConfig, modelListings, sttConfig, ttsConfig } from '../src/index.ts';

let answer;
const requests = [];
const server = createServer(async (request, response) => {
  const body = Buffer.concat(await request.toArray()).toString();
  if (request.url === '/api/generate') return response.end('{}');
  requests.push({ path: request.url, body: body.startsWith('{') ? JSON.parse(body) : body });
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

test.each(
  [
    ['openai', 'gpt-6-luna', { reasoning_effort: 'none' }],
    ['openai', 'gpt-5.6-sol', { reasoning_effort: 'none' }],
    ['openai', 'gpt-6.1-terra', { reasoning_effort: 'none' }],
    ['openai', 'gpt-6.1-sol', { reasoning_effort: 'low' }],
    ['openai', 'gpt-6-astra', { reasoning_effort: 'low' }],
    ['openai', 'gpt-5.3-chat-latest', {}],
    ['openai', 'gpt-4o-mini', {}],
    ['openai', 'qwen3', {}],
    ['groq', 'openai/gpt-oss-120b', { reasoning_effort: 'low' }],
    ['groq', 'qwen/qwen3.8-27b', { reasoning_effort: 'none' }],
    ['ollama', 'gpt-oss:20b', { reasoning_effort: 'low' }],
    ['gemini', 'gemini-3.6-flash', { reasoning_effort: 'minimal' }],
    ['gemini', 'gemini-3.8-flash', { reasoning_effort: 'low' }],
    ['gemini', 'gemini-3.1-pro-preview', { reasoning_effort: 'low' }],
    ['anthropic', 'claude-haiku-4-5-20251001', {}],
    ['anthropic', 'claude-3-5-haiku-latest', {}],
    ['anthropic', 'claude-sonnet-5', { thinking: { type: 'disabled' } }],
    ['anthropic', 'claude-sonnet-5-5', { thinking: { type: 'between_tools' } }],
    ['anthropic', 'claude-opus-5-5', { output_config: { effort: 'low' } }],
    ['anthropic', 'claude-fable-5', { output_config: { effort: 'low' } }],
    ['anthropic', 'claude-sonnet-5', { output_config: { effort: 'max' } }, { output_config: { effort: 'max' } }],
    ['gemini', 'gemini-3.6-flash', {}, { extra_body: { google: { thinking_config: { thinking_level: 'high' } } } }],
  ].map(([name, model, fields, extraBody]) => [name, model, fields, extraBody]),
)('%s asks %s to think with %j', async (name, model, fields, extraBody) => {
  await chat(events(name === 'anthropic' ? { type: 'message_stop' } : '[DONE]'), {
    provider: llm(name, { model, extraBody }),
  });
  const { reasoning_effort, thinking, output_config } = requests.at(-1).body;
  expect({ reasoning_effort, thinking, output_config }).toEqual(fields);
});

const marked = { extra_content: { google: { thought: true } } };

test.each([
  [
    'marked by Gemini',
    [{ content: '<thought>Hm.', ...marked }, { content: ' So.', ...marked }, { content: '</thought>Yes.' }],
  ],
  [
    "in Mistral's blocks",
    [
      {
        content: [
          { type: 'thinking', thinking: [{ type: 'text', text: 'Hm.' }] },
          { type: 'text', text: 'Yes.' },
        ],
      },
    ],
  ],
])('thought that comes as content, %s, is not spoken', async (_name, deltas) => {
  expect((await chat(events(...deltas.map((one) => delta(one)), '[DONE]'))).text).toBe('Yes.');
});

test.each([
  ['current', { id: 'current', shutdown_date: null }, { listed: true }],
  ['flash', { id: 'models/flash' }, { listed: true }],
  ['llama', { id: 'llama:latest' }, { listed: true }],
  ['haiku', { id: 'haiku-20251001', retires_at: '2027-01-22T00:00:00Z' }, { listed: true, shutdownDate: '2027-01-22' }],
  ['old', { id: 'old', lifecycle: 'retired' }, { listed: false }],
  ['old', { id: 'old', active: false }, { listed: false }],
  ['old', { id: 'old-2' }, { listed: false }],
])('the model %s is looked up in a list that holds %j', async (model, entry, listing) => {
  answer = (response) => response.end(JSON.stringify({ data: [entry] }));
  const config = llmConfig.parse({ provider: 'openai', ...account, model });
  expect(await modelListings('llm', config, new AbortController().signal)).toEqual([{ model, ...listing }]);
});

test.each([
  ['gpt-transcribe', 'languages[]'],
  ['whisper-large', 'language'],
  [undefined, 'language'],
])('a transcription server with the model %s is told the language in %s', async (model, field) => {
  answer = (response) => response.end('{"text":""}');
  const stt = createStt(sttConfig.parse({ provider: 'openai', ...account, model }), {});
  await stt.open({ format: pcm16(8000), language: 'ko-KR' }, {}).accepted();
  const { body } = requests.findLast(({ path }) => path.endsWith('transcriptions'));
  expect([...body.matchAll(/name="(language.*)"\s+(\S+)/g)].map(([, ...pair]) => pair)).toEqual([[field, 'ko']]);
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
  [
    'openai',
    events({ error: { code: 'rate_limit_exceeded', message: 'Please try again in 1m26.4s.' } }),
    { rateLimited: true, retryAfterMs: 86_400 },
    /429/,
  ],
  ['openai', status(429, '{"error":{"code":"insufficient_quota"}}'), { fatal: true, rateLimited: false }, /429/],
  [
    'anthropic',
    events({ type: 'error', error: { type: 'rate_limit_error', message: '' } }),
    { fatal: false, rateLimited: true },
    /rate_limit/,
  ],
  ['openai', events(delta({ refusal: 'No.' }), delta({}, 'stop')), { emptyReply: true }, /empty reply \(refusal\)/],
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
