import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { syntheticSpeech } from '@trunkline/simulator';
import { ROOT, startCluster } from './support/cluster.ts';
import { startProviders } from './support/rig.ts';
import { until } from './support/until.ts';

const CODE = `
import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

export default (config) => {
  const agent = config.agents.default;
  agent.hooks = {
    async onEnd({ reason }, call) {
      await sleep(1500);
      appendFileSync('ended.txt', call.id + ' ' + reason + '\\n');
    },
  };
  agent.tools = {
    verify: {
      description: 'Checks a PIN',
      secretDigits: { pin: { prompt: 'PIN?', length: 7 } },
      run: (_, { secrets }) => ({ right: secrets.pin === '8642975', echo: secrets.pin }),
    },
  };
  agent.routes.verify = { key: 3, run: async (turn) => turn.say((await turn.tool('verify')).right ? 'Right.' : 'Wrong.') };
  return config;
};`;

let providers;
let cluster;

beforeAll(async () => {
  providers = await startProviders({
    transcript: () => 'Is Friday free?',
    reply({ messages, tools }) {
      if (messages.at(-1).role === 'tool') return messages.at(-1).content;
      return tools ? { toolCalls: [{ name: 'diary_free', arguments: { day: 'Friday' } }] } : 'Fine.';
    },
  });
  const own = Object.fromEntries(
    Object.entries(providers.agent).map(([stage, config]) => [
      stage,
      { ...config, local: true, ...(stage === 'llm' && { model: 'own' }) },
    ]),
  );
  const agent = {
    ...providers.agent,
    greeting: 'Hello.',
    transfers: { desk: '+14155550100' },
    routes: {
      desk: { key: 0, say: 'Connecting.', transfer: 'desk' },
      hours: { key: 1, say: 'Nine.' },
      private: { key: 2, handOff: 'private' },
    },
    mcpServers: { diary: { command: process.execPath, args: [join(ROOT, 'packages/sdk/test/mcp-server.mjs')] } },
  };
  const prices = { openai: { perMillionOutputTokens: 1e6 }, cartesia: { perMillionCharacters: 1e6 } };
  const agents = { default: agent, private: { ...own, localOnly: true, greeting: 'Private.' } };
  cluster = await startCluster(
    { agents, records: { prices, summary: true }, log: { level: 'debug', transcripts: true } },
    { code: CODE },
  );
}, 90_000);

afterAll(() => Promise.all([cluster?.close(), providers.close()]));

async function untilEvent(caller, matches) {
  await until(async () => (await cluster.get(`/v1/calls/${caller.callId}`)).events?.some(matches), 20_000);
}

async function greeted() {
  const caller = await cluster.dial();
  await untilEvent(caller, ({ type }) => type === 'agent_said');
  return caller;
}

test('a key transfers the call on Twilio, after its line has played', async () => {
  const caller = await greeted();
  caller.press('0');
  expect(await caller.ended).toEqual({ reason: 'transferred', detail: '+14155550100' });
  expect((await cluster.record(caller.callId)).transcript.at(-1)).toEqual(
    expect.objectContaining({ text: 'Connecting.' }),
  );
});

test("the model uses an MCP server's tool, and each route has its share and cost", async () => {
  const caller = await greeted();
  await caller.say(syntheticSpeech(600));
  await untilEvent(caller, ({ text }) => text?.includes('Friday at seven'));
  caller.press('1');
  await untilEvent(caller, ({ text }) => text === 'Nine.');
  await caller.hangUp();
  await until(async () => (await cluster.metric('trunkline_route_cost_total{route="hours"')) > 0);
  expect(await cluster.metric('trunkline_route_cost_total{route="hours"')).toBe('Nine.'.length);
  expect(await cluster.metric('trunkline_route_cost_total{route="llm"')).toBeGreaterThan('Friday at seven'.length);
  for (const route of ['hours', 'llm']) await cluster.untilMetric(`trunkline_route_turns_total{route="${route}"`, 1);
});

test('secret digits are in no record, log or request', async () => {
  const caller = await greeted();
  caller.press('3');
  await untilEvent(caller, ({ type }) => type === 'awaiting_keys');
  caller.press('8642975');
  await untilEvent(caller, ({ text }) => text?.endsWith('Right.'));
  await caller.hangUp();
  await until(async () => (await cluster.record(caller.callId)).summary, 20_000);
  const record = await cluster.record(caller.callId);
  expect(record.tools[0].result).toEqual({ right: true, echo: '[secret]' });
  expect(JSON.stringify([record, providers.chats, cluster.output])).not.toContain('8642975');
});

test('a call that became localOnly is summarised by the local model alone', async () => {
  const caller = await greeted();
  caller.press('2');
  await untilEvent(caller, ({ text }) => text === 'Private.');
  await caller.hangUp();
  await until(async () => (await cluster.record(caller.callId)).summary, 20_000);
  expect(providers.chats.filter((chat) => JSON.stringify(chat).includes('Private.')).map(({ model }) => model)).toEqual(
    ['own'],
  );
});

test('a drain waits for the end hook of the last call', async () => {
  const caller = await greeted();
  cluster.process.kill('SIGTERM');
  await caller.hangUp();
  expect(await cluster.exited).toBe(0);
  expect(readFileSync(join(cluster.folder, 'ended.txt'), 'utf8')).toContain(`${caller.callId} caller_hung_up`);
});
