// The call page in Chromium and Firefox, against the built server on simulated providers.
import { jest } from '@jest/globals';
import { createBrowserToken } from '@trunkline/gateways';
import { startSimulatedProviders } from '@trunkline/simulator';
import { checkLooks, stage } from './console/support/index.ts';
import { launchChromium, openPage, pressCall, screenshot } from './support/chromium.ts';
import { startCluster } from './support/cluster.ts';
import { launchFirefox } from './support/firefox.ts';
import { until } from './support/until.ts';

jest.setTimeout(60_000);

const secret = 'a-secret-of-thirty-two-characters';
const MARKUP = '<img src=x onerror="alert(1)"> a table for two, please.';
const CODE = `export default (config) => ({
  ...config,
  agents: {
    ...config.agents,
    personal: (call) => ({ ...config.agents.default, greeting: \`Hello \${call.from}, about \${call.parameters.topic}.\` }),
    bank: {
      ...config.agents.default,
      routes: { pay: { key: 2, instructions: 'Take a payment.' } },
      tools: { pay: { description: 'Pays', secretDigits: { card: { prompt: 'Key in your card number.', length: 16, timeoutMs: 60000 } }, run: () => 'ok' } },
    },
  },
});`;

let providers;
let cluster;
let browser;
let page;
let problems = [];
let frames;

const button = (name) => page.getByRole('button', { name, exact: true });
const bubble = (speaker, hasText) => page.locator(`.bubble.${speaker}`, { hasText }).first();
const keysShown = (keys) => until(async () => (await page.getByLabel('Keys pressed').textContent()) === keys);
const heading = () => page.getByRole('heading').textContent();

function reply({ messages }) {
  const { role, content } = messages.at(-1);
  if (role === 'tool') return 'Thank you, that is paid.';
  return content.includes('pressed 2') ? { toolCalls: [{ name: 'pay', arguments: {} }] } : 'Certainly. For what time?';
}

async function visit({ query = '', token = createBrowserToken({ secret, caller: 'Ada' }), ...context } = {}) {
  ({ page, problems } = await openPage(browser, context));
  stage.page = page;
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

/** On the smallest phones, upright and sideways, no button is off the screen and the last caption can be read. */
async function checkFit(name) {
  const cutOff = () => {
    const log = document.querySelector('[role=log]');
    const screen = new DOMRect(0, 0, innerWidth, innerHeight);
    const outside = (element, frame) => {
      const { left, top, right, bottom } = element.getBoundingClientRect();
      return left < frame.left || top < frame.top || right > frame.right || bottom > frame.bottom;
    };
    const cut = [...document.querySelectorAll('button, h1, output, .alert')].filter((part) => outside(part, screen));
    if (log.lastElementChild && outside(log.lastElementChild, log.getBoundingClientRect())) cut.push(log);
    return cut.map((part) => part.textContent);
  };
  for (const [width, height] of [
    [375, 553],
    [568, 280],
    [844, 340],
  ]) {
    await page.setViewportSize({ width, height });
    await page.evaluate('new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))');
    await screenshot(page, `${name}-${width}x${height}`);
    expect({ width, cutOff: await page.evaluate(cutOff) }).toEqual({ width, cutOff: [] });
  }
}

beforeAll(async () => {
  providers = await startSimulatedProviders({ transcript: () => MARKUP, reply });
  const agents = {
    default: { ...providers.agent, greeting: 'Good evening.' },
    talkative: { ...providers.agent, greeting: `${'This sentence is one of very many. '.repeat(20)}The end.` },
  };
  const gateways = { browser: { secret, parameters: { topic: ['billing'] } } };
  cluster = await startCluster({ agents, gateways }, { code: CODE });
  browser = await launchChromium([2000, 'queue-thankyou']);
}, 90_000);

afterEach(async () => {
  await page?.context().close();
  if (cluster) await until(async () => (await cluster.get('/v1/calls')).length === 0);
  expect(problems).toEqual([]);
});

afterAll(() => Promise.all([browser?.close(), cluster?.close(), providers?.close()]));

test('a call by keyboard on a phone: speech stays text, keys are sent, and the token leaves the address', async () => {
  await visit();
  await checkLooks('call-idle');
  await checkFit('call-idle');
  await page.setViewportSize({ width: 360, height: 680 });
  await pressCall(page);
  const { id } = await liveCall();
  expect(page.url()).toBe(`${cluster.publicUrl}/`);

  await bubble('agent', 'For what time?').waitFor();
  expect(await bubble('caller').textContent()).toContain(MARKUP);
  expect(await page.getByRole('log').locator('img').count()).toBe(0);

  await button('Keypad').press('Enter');
  await button('#').waitFor();
  for (const key of ['Tab', 'Space', '7']) await page.keyboard.press(key);
  await keysShown('17');
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
  await page.keyboard.press('Escape');
  await button('#').waitFor({ state: 'hidden' });
  expect(await page.evaluate('document.activeElement.textContent')).toBe('Keypad');

  await button('Hang up').press('Enter');
  expect(await cluster.record(id)).toMatchObject({ from: 'Ada', endReason: 'caller_hung_up' });
});

test("the token's agent is named, a menu key is captioned, secret digits are masked, and all of it fits", async () => {
  await call({ query: '?agent=talkative', token: createBrowserToken({ secret, agent: 'bank' }) });
  expect(await heading()).toBe('Talk to bank');
  // The caller's one sentence is over once it has been answered.
  await bubble('agent', 'For what time?').waitFor();
  await button('Keypad').click();
  await button('2').click();
  await bubble('agent', 'Key in your card number.').waitFor();
  expect(await page.locator('.bubble.caller').last().textContent()).toBe('Caller: Pressed 2');
  await page.keyboard.type('4111111111111111');
  await keysShown(`2${'•'.repeat(16)}`);
  await bubble('agent', 'that is paid').waitFor();
  expect(await page.locator('main').textContent()).not.toContain('111');
  await checkLooks('call-keypad');
  await checkFit('call-keypad');
});

test('a double press is one action, and the next call starts afresh', async () => {
  await visit();
  await page.evaluate(`
    const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    window.asked = 0;
    const allowed = new Promise((resolve) => { window.allow = resolve; });
    navigator.mediaDevices.getUserMedia = (wanted) => { asked++; return allowed.then(() => ask(wanted)); }; 0`);
  await button('Call').dblclick();
  await page.getByText('Allow the microphone if your browser asks.').waitFor();
  await screenshot(page, 'call-asking');
  await page.evaluate('allow()');
  await bubble('agent', 'Good evening').waitFor();
  await button('Keypad').click();
  await button('Mute').click();

  // Two taps are not a double click to the browser. The first may come too soon after Call to count.
  await until(() =>
    page
      .locator('.control')
      .nth(1)
      .evaluate(async (control) => {
        control.click();
        await new Promise((done) => setTimeout(done));
        const hungUp = control.textContent === 'Call';
        if (hungUp) control.click();
        return hungUp;
      }),
  );
  await page.getByText('Call ended').waitFor();
  expect(await page.evaluate('asked')).toBe(1);
  await screenshot(page, 'call-ended');

  await until(() =>
    button('Call')
      .press('Enter')
      .then(() => page.evaluate('asked === 2')),
  );
  await liveCall();
  expect(await button('Keypad').getAttribute('aria-expanded')).toBe('false');
  expect(await button('Mute').getAttribute('aria-pressed')).toBe('false');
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
  // The caller's one sentence would interrupt the operator's lines.
  await bubble('agent', 'For what time?').waitFor();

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
  ['a bad token', { token: 'stale' }, 'Ask for a new link'],
  ['an unknown agent', { query: '?agent=nobody' }, 'There is no agent named “nobody”. Check the name'],
  ['an unlisted parameter', { query: '?param.topic=anything' }, 'does not offer'],
])('%s gets a plain message', async (_, options, message) => {
  await call(options);
  expect(await page.getByRole('alert').textContent()).toContain(message);
  expect(await heading()).toBe('Talk to the agent');
  await checkFit('call-refused');
});

test('a server that cannot be reached is named as the cause, and a cookie then stands in for a dead token', async () => {
  await visit({ token: 'stale' });
  await page.context().setOffline(true);
  await pressCall(page);
  expect(await page.getByRole('alert').textContent()).toContain('The server cannot be reached');
  await checkLooks('call-unreachable');

  await page.context().setOffline(false);
  const value = createBrowserToken({ secret, caller: 'Grace', agent: 'bank' });
  await page.context().addCookies([{ name: 'trunkline_token', value, url: cluster.publicUrl }]);
  await button('Call').press('Enter');
  expect((await liveCall()).from).toBe('Grace');
  expect(await heading()).toBe('Talk to bank');
});

test('in Firefox, the greeting is heard, and speech into the microphone is answered aloud', async () => {
  const firefox = await launchFirefox();
  try {
    const [tab] = await firefox.browser.pages();
    const errors = [];
    tab.on('pageerror', (error) => errors.push(error.message));
    const shows = (selector, text) =>
      until(async () => (await tab.$$eval(selector, (all) => all.map((one) => one.textContent).join())).includes(text));
    await tab.goto(`${cluster.publicUrl}/#token=${createBrowserToken({ secret, caller: 'Firefox' })}`);
    await tab.click('.dial');
    // A caption becomes final once the page has played its audio.
    await shows('.bubble.agent:not(.interim)', 'Good evening.');
    await until(() => firefox.loudSamples() > 2000);
    const [{ id }] = await cluster.get('/v1/calls');

    await firefox.say('queue-thankyou');
    const greetingSamples = firefox.loudSamples();
    await shows('.bubble.caller:not(.interim)', MARKUP);
    await shows('.bubble.agent', 'For what time?');
    await until(() => firefox.loudSamples() > greetingSamples + 4000);
    await screenshot(tab, 'call-firefox');

    await tab.click('.hang-up');
    expect(await cluster.record(id)).toMatchObject({ from: 'Firefox', endReason: 'caller_hung_up' });
    expect(errors).toEqual([]);
  } finally {
    await firefox.close();
  }
}, 180_000);
