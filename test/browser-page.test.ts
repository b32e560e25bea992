// The call page in Chromium, against the built server on simulated providers.
import { jest } from '@jest/globals';
import { createBrowserToken } from '@trunkline/gateways';
import { startSimulatedProviders } from '@trunkline/simulator';
import { launchChromium, openPage, pressCall, screenshot } from './support/chromium.ts';
import { startCluster } from './support/cluster.ts';
import { until } from './support/until.ts';

jest.setTimeout(60_000);

const secret = 'a-secret-of-thirty-two-characters';
const MARKUP = '<img src=x onerror="alert(1)"> a table for two, please.';
const CODE = `export default (config) => ({
  ...config,
  agents: {
    ...config.agents,
    personal: (call) => ({ ...config.agents.default, greeting: \`Hello \${call.from}, about \${call.parameters.topic}.\` }),
  },
});`;

let providers;
let cluster;
let browser;
let page;
let problems;
let frames;

const button = (name) => page.getByRole('button', { name, exact: true });
const bubble = (speaker, hasText) => page.locator(`.bubble.${speaker}`, { hasText }).first();

async function visit({ query = '', token = createBrowserToken({ secret, caller: 'Ada' }), ...context } = {}) {
  ({ page, problems } = await openPage(browser, context));
  frames = [];
  page.on('websocket', (socket) => {
    for (const event of ['framesent', 'framereceived']) socket.on(event, ({ payload }) => frames.push(payload));
  });
  await page.goto(`${cluster.publicUrl}/${query}#token=${token}`);
}

async function call(options) {
  await visit(options);
  await pressCall(page);
}

async function liveCall() {
  await page.getByRole('status').getByText('Connected').waitFor();
  return until(async () => (await cluster.get('/v1/calls')).find(({ state }) => state === 'live'));
}

beforeAll(async () => {
  providers = await startSimulatedProviders({ transcript: () => MARKUP, reply: () => 'Certainly. For what time?' });
  const agents = {
    default: { ...providers.agent, greeting: 'Good evening.' },
    talkative: { ...providers.agent, greeting: `${'This sentence is one of very many. '.repeat(20)}The end.` },
  };
  const gateways = { browser: { secret, parameters: { topic: ['billing'] } } };
  cluster = await startCluster({ agents, gateways }, { code: CODE });
  browser = await launchChromium([2000, 'queue-thankyou']);
}, 90_000);

afterEach(async () => {
  await page.context().close();
  await until(async () => (await cluster.get('/v1/calls')).length === 0);
  expect(problems).toEqual([]);
});

afterAll(() => Promise.all([browser?.close(), cluster?.close(), providers?.close()]));

test('a call by keyboard on a phone: speech stays text, keys are sent, and the token leaves the address', async () => {
  await visit({ viewport: { width: 360, height: 680 }, colorScheme: 'dark' });
  await screenshot(page, 'call-idle');
  await pressCall(page);
  const { id } = await liveCall();
  expect(page.url()).toBe(`${cluster.publicUrl}/`);

  await bubble('agent', 'For what time?').waitFor();
  expect(await bubble('caller').textContent()).toContain(MARKUP);
  expect(await page.getByRole('log').locator('img').count()).toBe(0);

  await button('Keypad').press('Enter');
  await button('#').press('Space');
  await page.keyboard.press('7');
  await until(() => frames.includes('{"type":"digit","digit":"7"}'));
  expect(await page.getByLabel('Keys pressed').textContent()).toBe('#7');
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
  await screenshot(page, 'call-phone');

  await button('Hang up').press('Enter');
  expect(await cluster.record(id)).toMatchObject({ from: 'Ada', endReason: 'caller_hung_up' });
});

test('speaking over the agent clears the playback', async () => {
  await call({ query: '?agent=talkative' });
  await bubble('agent', 'Certainly').waitFor();
  expect(frames).toContain('{"type":"clear"}');
  expect(await bubble('agent').textContent()).not.toContain('The end');
});

test('the agent is built from the signed caller and a listed parameter', async () => {
  await call({ query: '?agent=personal&param.topic=billing' });
  await bubble('agent', 'Hello Ada, about billing.').waitFor();
});

test('the call outlives its worker on the same socket, and a broken socket by resuming', async () => {
  await cluster.untilSpare();
  await visit();
  await page.evaluate('window.sockets = []; WebSocket = class extends WebSocket { known = sockets.push(this) }; 0');
  await pressCall(page);
  const { id } = await liveCall();
  const moves = async () => (await cluster.get(`/v1/calls/${id}`)).events.flatMap((event) => event.cause ?? []);
  await bubble('agent', 'Good evening').waitFor();

  process.kill((await cluster.get('/v1/workers'))[0].pid, 'SIGKILL');
  await until(async () => (await moves()).length === 1);
  await cluster.request('POST', `/v1/calls/${id}/say`, { text: 'Still here.' });
  await bubble('agent', 'Still here.').waitFor();
  expect(await page.evaluate('sockets.length')).toBe(1);

  await page.evaluate('sockets[0].close(3000)');
  await until(async () => (await moves()).length === 2);
  await cluster.request('POST', `/v1/calls/${id}/say`, { text: 'And again.' });
  await bubble('agent', 'And again.').waitFor();
  expect(await moves()).toEqual(['crash', 'reconnect']);

  await cluster.request('DELETE', `/v1/calls/${id}`);
  await page.getByText('Call ended').waitFor();
  expect(await page.getByRole('alert').count()).toBe(0);
});

test.each([
  ['a bad token', { token: 'stale' }, 'You are signed out'],
  ['an unknown agent', { query: '?agent=nobody' }, 'There is no such agent'],
  ['an unlisted parameter', { query: '?param.topic=anything' }, 'does not offer'],
])('%s gets a plain message', async (_, options, message) => {
  await call(options);
  expect(await page.getByRole('alert').textContent()).toContain(message);
  await screenshot(page, 'call-refused');
});
