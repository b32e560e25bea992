// Every secret here holds "hush", and every service that is sent one quotes it back.
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { dialSip, simulatedGateways, syntheticSpeech } from '@trunkline/simulator';
import { startCluster } from './support/cluster.ts';
import { OUR_NUMBER } from './support/outbound.ts';
import { startRedis } from './support/redis.ts';
import { configFor, dial, startProviders, withCleanUp } from './support/rig.ts';
import { until } from './support/until.ts';

const secret = (name) => `hush-${name}`.padEnd(32, '0');
/** The mark as it is, and in base64 at each of its three alignments. */
const MARK = /.{0,100}(hush[-/%]|aHVza|h1c2gt|odXNoL).{0,40}/g;
/** A URL carries it with percent signs, and a service may quote it either way. */
const inUrl = (name) => encodeURIComponent(`hush/${name}+0000`);

function leaksIn(places) {
  return Object.entries(places).flatMap(([place, content]) =>
    (content.match(MARK) ?? []).map((excerpt) => `${place}: ${excerpt}`),
  );
}

/** Answers with the status that the path begins with, and with every credential of the request. */
async function startParrot() {
  const bodies = {};
  const quote = ({ url, headers }) => {
    const [scheme, credential = ''] = headers.authorization?.split(' ') ?? [];
    const decoded = scheme === 'Basic' ? atob(credential) : '';
    const query = new URL(url, 'http://parrot').search;
    const quoted = [query, decodeURIComponent(query), credential, decoded, headers['x-api-key']];
    return JSON.stringify({ message: `Parrot: ${quoted.join(' ')}` });
  };
  const server = createServer(async (request, response) => {
    const [, status, name] = request.url.split(/[/?]/);
    const body = await text(request);
    bodies[name] = (bodies[name] ?? '') + body;
    response.writeHead(Number(status), { 'content-type': 'application/json' }).end(quote(request));
  }).on('upgrade', (request, socket) => {
    const body = quote(request);
    socket.on('error', () => {}).end(`HTTP/1.1 403 Forbidden\r\ncontent-length: ${body.length}\r\n\r\n${body}`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${server.address().port}`;
  const service = (status, name) => ({
    url: `http://${host}/${status}/${name}?token=${inUrl(name)}`,
    headers: { Authorization: `Bearer ${secret(name)}`, 'X-Api-Key': secret(`${name}-key`) },
  });
  return { host, bodies, service, close: () => server.close().closeAllConnections() };
}

function configWithEverySecret(providers, parrot, redis) {
  const { host, service } = parrot;
  const { stt, llm, tts } = providers.agent;
  const first = (provider, settings) => [{ ...provider, name: 'parrot', ...settings }, provider];
  const agent = {
    stt: first(stt, { apiKey: secret('stt'), url: `ws://${host}/403/stt?key=${inUrl('stt')}` }),
    llm: first(llm, { apiKey: undefined, url: `http://${host}/400/llm` }),
    tts: first(tts, { apiKey: secret('tts'), url: `ws://user:${inUrl('tts')}@${host}/403/tts` }),
    tools: {
      fails: { description: 'Fails', timeoutMs: 60_000, ...service(500, 'fails') },
      works: { description: 'Works', timeoutMs: 60_000, ...service(200, 'works') },
    },
    mcpServers: { server: service(400, 'mcp') },
  };
  const gateways = {
    ...simulatedGateways(secret('gateway')),
    twilio: { authToken: secret('twilio'), accountSid: `AC${'5'.repeat(32)}`, url: `http://${host}/400/carrier` },
    browser: { secret: secret('browser') },
    sip: {
      port: 0,
      users: { pbx: secret('sip') },
      trunk: { url: `sip:${host}`, username: 'us', password: secret('trunk') },
    },
  };
  const webhook = { ...service(500, 'webhook'), secret: `whsec_${btoa(secret('webhook'))}`, retryDelaysMs: [] };
  return configFor(providers, {
    agent,
    gateways,
    admin: { port: 0, token: secret('admin') },
    redisUrl: `redis://:${secret('redis')}@127.0.0.1:${redis.port}`,
    log: { level: 'debug', transcripts: true },
    outbound: { allow: ['+1415*'], from: OUR_NUMBER },
    records: { summary: true, webhooks: [webhook] },
    tracing: service(200, 'traces'),
  });
}

const TOOL_CALLS = ['fails', 'works'].map((name) => ({ name, arguments: {} }));
const hasResults = ({ messages }) => messages.some(({ role }) => role === 'tool');

test(
  'no secret is in a log, metric, record, trace, prompt, API answer or report, when services quote them',
  withCleanUp(async (own) => {
    const reply = (request) => (request.tools && !hasResults(request) ? { toolCalls: TOOL_CALLS } : 'Done.');
    const providers = own(await startProviders({ reply }));
    const parrot = own(await startParrot());
    const redis = own(await startRedis([`requirepass ${secret('redis')}`]));
    const files = { '.env': `OPENAI_API_KEY=${secret('llm')}` };
    const cluster = own(await startCluster(configWithEverySecret(providers, parrot, redis), { files }));
    const places = {};
    const read = async (path) => {
      places[path] = await (await cluster.request('GET', path)).text();
    };

    const caller = await dial(own, cluster);
    await caller.say(syntheticSpeech(1000));
    await until(() => JSON.stringify(providers.chats).includes('HTTP 500'), 60_000);
    await read('/v1/calls');
    await caller.hangUp();
    await cluster.record(caller.callId);
    await until(
      async () => (await cluster.get('/v1/webhooks/failed')).items.length > 0 && parrot.bodies.traces,
      60_000,
    );

    const dialled = await cluster.request('POST', '/v1/calls', { to: '+14155550100', gateway: 'twilio' });
    places.dialled = JSON.stringify(await cluster.record((await dialled.json()).id));
    await cluster.dial({ authToken: secret('wrong') });
    await dialSip(cluster.doors.sip, { credentials: { username: 'pbx', password: secret('wrong') } });
    const paths = ['activity', 'call-links', `calls/${caller.callId}`, 'node', 'records', 'webhooks/failed', 'workers'];
    for (const path of ['/metrics', ...paths.map((each) => `/v1/${each}`)]) await read(path);
    for (const command of ['status', 'doctor']) places[command] = JSON.stringify(await cluster.cli(command));
    for (const name of readdirSync(join(cluster.folder, 'data')).filter((each) => /^records\.db(-wal)?$/.test(each))) {
      places[name] = readFileSync(join(cluster.folder, 'data', name), 'latin1');
    }
    // The other commands need the admin token, and must ask for the rest.
    const { adminToken: _, ...runtime } = JSON.parse(readFileSync(join(cluster.folder, 'data/runtime.json'), 'utf8'));
    places.runtime = JSON.stringify(runtime);
    expect((await cluster.request('GET', '/v1/caller-secrets')).status).toBe(404);
    expect((await fetch(`${cluster.adminUrl}/v1/caller-secrets`)).status).toBe(401);
    const sent = { prompts: JSON.stringify(providers.chats), ...parrot.bodies };

    expect(leaksIn({ ...places, ...sent, log: cluster.output })).toEqual([]);
    // The quotations did arrive.
    for (const content of [sent.prompts, places.doctor, places.dialled]) expect(content).toContain('Parrot');
  }),
);

test(
  'a password that Redis refuses is not quoted',
  withCleanUp(async (own) => {
    const redis = own(await startRedis([`requirepass ${secret('redis')}`]));
    const redisUrl = `redis://:${secret('wrong')}@127.0.0.1:${redis.port}`;
    const { message } = await startCluster(configFor(own(await startProviders()), { redisUrl })).then(
      own,
      (error) => error,
    );
    expect(message).toMatch(/Redis refused/);
    expect(leaksIn({ message })).toEqual([]);
  }),
);
