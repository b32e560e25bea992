import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { freePort } from '../../../test/support/ports.ts';
import { until } from '../../../test/support/until.ts';
import { calling, callTo, press, resultsOf } from './call.ts';

const MCP_SERVER = fileURLToPath(new URL('mcp-server.mjs', import.meta.url));
const PLAIN_MCP_SERVER = fileURLToPath(new URL('plain-mcp-server.mjs', import.meta.url));

/** Has the model call a tool, and holds the fake clock while the real request is out. */
async function resultOf(call, name, input, meanwhile = async () => {}) {
  const count = (type) => call.eventsOf(type).length;
  const before = count('tool_finished');
  call.llm.answers = ({ messages }) => (messages.at(-1).role === 'tool' ? 'Done.' : calling(name, input));
  await call.say('Do it.');
  await meanwhile();
  await call.until(() => count('tool_started') > before);
  await until(() => count('tool_finished') > before, 25_000);
  await call.untilQuiet();
  return resultsOf(call.llm).at(-1);
}

function* endless() {
  for (;;) yield 'x'.repeat(1000);
}

describe('an HTTP tool', () => {
  const parameters = {
    type: 'object',
    properties: { day: { type: 'string', format: 'date' }, people: { type: 'integer', maximum: 8 } },
    required: ['day'],
  };
  const INPUT = { day: '2027-03-05' };
  let respond;
  let requests;
  const server = createServer(async (request, response) => {
    requests.push({ url: request.url, headers: request.headers, body: JSON.parse(await text(request)) });
    respond(response);
  });
  const bookingCall = (settings = {}) => {
    const url = `http://127.0.0.1:${server.address().port}/book`;
    return callTo(() => ({ tools: { book: { description: 'Books', parameters, url, ...settings } } }));
  };
  beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
  beforeEach(() => {
    requests = [];
    respond = (response) => response.end('{"table":7}');
  });
  afterAll(() => server.close().closeAllConnections());

  test('is sent valid arguments only', async () => {
    const call = bookingCall({ headers: { Authorization: 'Bearer key' } });
    expect((await resultOf(call, 'book', { day: 'Friday', people: 40 })).error).toMatch(/day: .*date.* people: /);
    expect((await resultOf(call, 'book', {})).error).toMatch(/required property "day"/);
    expect(await resultOf(call, 'book', INPUT)).toEqual({ table: 7 });
    const headers = { authorization: 'Bearer key', 'trunkline-caller': '+15555550100' };
    expect(requests).toMatchObject([{ body: INPUT, headers: { ...headers, 'idempotency-key': 'fake-call:3' } }]);
  });

  test.each([
    ['a refusal', (response) => response.writeHead(409).end('Full'), { error: 'HTTP 409: Full' }],
    ['a redirect', (response) => response.writeHead(307, { location: '/other' }).end(), { error: 'HTTP 307: ' }],
    ['broken JSON', (response) => response.end('{"table":'), '{"table":'],
    ['a flood', (response) => response.end('x'.repeat(1e6)), { truncated: `"${'x'.repeat(7999)}` }],
    [
      "a proxy's time-out",
      (response) => response.writeHead(504).end(),
      expect.objectContaining({ outcome: 'unknown' }),
    ],
    ['a cut connection', (response) => response.destroy(), expect.objectContaining({ outcome: 'unknown' })],
  ])('tells the model of %s', async (_, answer, result) => {
    respond = answer;
    expect([await resultOf(bookingCall(), 'book', INPUT), requests.length]).toEqual([result, 1]);
  });

  test.each([
    ['breaks off', (response) => response.write('{"table"', () => response.destroy())],
    ['stalls', (response) => response.write('{"table"')],
    ['is not the gzip that it claims to be', (response) => response.setHeader('content-encoding', 'gzip').end('{}')],
    ['never ends', (response) => Readable.from(endless()).pipe(response)],
    ['is nested too deeply', (response) => response.end('['.repeat(30_000) + ']'.repeat(30_000))],
  ])('has succeeded with a 2xx whose body %s', async (_, answer) => {
    respond = answer;
    const call = bookingCall({ timeoutMs: 2000 });
    await resultOf(call, 'book', INPUT);
    expect(call.eventsOf('tool_finished')).toMatchObject([{ outcome: 'ok' }]);
  });

  test('that was never reached has surely failed', async () => {
    const call = bookingCall({ url: `http://127.0.0.1:${await freePort()}/` });
    expect(await resultOf(call, 'book', INPUT)).toEqual({ error: 'The service cannot be reached (ECONNREFUSED).' });
  });

  test.each([
    [[504, 409, 200, 200], '1112'],
    [[500, 200, 200], '112'],
    [[402, 200], '12'],
  ])('that is answered %j keeps its idempotency key while an attempt may have acted', async (statuses, keys) => {
    const call = bookingCall();
    for (const status of statuses) {
      respond = (response) => response.writeHead(status).end();
      await resultOf(call, 'book', INPUT);
    }
    expect(requests.map(({ headers }) => headers['idempotency-key'].at(-1)).join('')).toBe(keys);
  });

  test("gets secret digits in its body, in place of the model's", async () => {
    const call = bookingCall({ secretDigits: { pin: { prompt: 'Your PIN?', length: 4 } } });
    await resultOf(call, 'book', { ...INPUT, pin: '0000' }, async () => {
      await call.until(() => call.eventsOf('awaiting_keys').length > 0);
      await press(call, '864');
      call.session.pressed('2');
    });
    expect(requests[0].body).toEqual({ ...INPUT, pin: '8642' });
  });
});

describe('an MCP server', () => {
  const stdio = { command: process.execPath, args: [MCP_SERVER], timeoutMs: 60_000 };
  let call;
  const withDiary = (diary) => {
    call = callTo(() => ({ mcpServers: { diary } }));
    return call.roster.prepare();
  };
  afterEach(() => call.roster.close());

  test('started as a command offers its tools, and is started again after it dies', async () => {
    await withDiary({ ...stdio, env: { FREE_AT: 'eight' } });
    expect(await resultOf(call, 'diary_free', { day: 'Friday' })).toBe('Friday at eight');
    expect(call.llm.requests[0].tools[0]).toMatchObject({
      description: 'Lists free times',
      parameters: { required: ['day'] },
    });
    expect(await resultOf(call, 'diary_free', { day: 'Sunday' })).toEqual({ error: 'Closed' });
    expect((await resultOf(call, 'diary_free', { day: 5 })).error).toMatch(/^The arguments do not match/);
    expect((await resultOf(call, 'diary_die')).outcome).toBe('unknown');
    expect(await resultOf(call, 'diary_free', { day: 'Monday' })).toBe('Monday at eight');
  }, 60_000);

  test('that speaks only the newest protocol is reached too', async () => {
    await withDiary({ ...stdio, env: { OLD_CLIENTS: 'reject' } });
    expect(await resultOf(call, 'diary_free', { day: 'Friday' })).toBe('Friday at seven');
  }, 60_000);

  // The server ignores a version probe, so the test's own time limit fails a client that waits 60 s for one.
  test('that has done its work is not reported as failed, however odd its result', async () => {
    await withDiary({ ...stdio, args: [PLAIN_MCP_SERVER] });
    const act = (input) => resultOf(call, 'diary_act', input);
    expect(await act({})).toBe('Done');
    expect(await act({ result: { content: [], structuredContent: { id: 7 } } })).toEqual({ id: 7 });
    expect(await act({ result: { content: [{ type: 'image', data: '', mimeType: 'image/png' }] } })).toBe('');
    expect(await act({ depth: 50_000 })).toBe('Done');
    await act({ result: { content: 'Done' } });
    expect(call.eventsOf('tool_finished').map(({ outcome }) => outcome)).toEqual(['ok', 'ok', 'ok', 'ok', 'unknown']);
  }, 30_000);

  test('stops the start if its command is wrong or it lacks a named tool', async () => {
    await expect(withDiary({ command: '/no/such/program' })).rejects.toThrow(/"diary" cannot be used.*ENOENT/);
    await expect(withDiary({ ...stdio, tools: ['busy'] })).rejects.toThrow('no tool named busy, only: free, die');
  }, 60_000);

  test('at a URL that is down leaves calls to go on, and is used once it is up', async () => {
    const port = await freePort();
    await withDiary({ url: `http://127.0.0.1:${port}/mcp`, headers: { authorization: 'Bearer key' }, tools: ['free'] });
    await call.ask('Hello there?');
    expect([call.said, call.warnings[0]]).toEqual([['All right.'], expect.stringContaining('"diary" cannot be used')]);
    const server = spawn(process.execPath, [MCP_SERVER, String(port)]);
    try {
      const { moreTools } = await call.roster.find('default');
      await until(async () => (await moreTools()).length > 0, 40_000);
      expect(await resultOf(call, 'diary_free', { day: 'Friday' })).toBe('Friday at seven');
      expect(call.llm.requests.at(-1).tools.map(({ name }) => name)).toEqual(['diary_free']);
    } finally {
      server.kill();
    }
  }, 60_000);
});
