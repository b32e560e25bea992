import { once } from 'node:events';
import twilio from 'twilio';
import { describeEnding, dialTwilio, syntheticSpeech } from '../src/index.ts';
import { sound, startBot } from './bot.ts';

const CONNECT = '<Connect><Stream url="WS/stream"><Parameter name="k" value="a&amp;b"/></Stream></Connect>';
let bot: Awaited<ReturnType<typeof startBot>>;
afterEach(() => bot.close());

test("signs webhooks and upgrades as Twilio's own library expects", async () => {
  bot = await startBot({ routes: { '/answer': CONNECT } });
  const url = `${bot.url}/answer?agent=a`;
  const caller = await dialTwilio(url, { authToken: 'secret' });
  const [{ headers, fields }] = bot.requests;
  expect(twilio.validateRequest('secret', headers['x-twilio-signature'], url, fields)).toBe(true);
  const upgrade = bot.streams[0].request.headers['x-twilio-signature'];
  expect(twilio.validateRequest('secret', upgrade, `${bot.wsUrl}/stream`, {})).toBe(true);
  expect(caller.callId).toBe('call-1');
  await caller.hangUp();
});

test.each([false, true])('sends every message in order (split frames: %s)', async (splitFrames) => {
  bot = await startBot({ routes: { '/answer': CONNECT } });
  const caller = await dialTwilio(`${bot.url}/answer`, { splitFrames });
  const speech = syntheticSpeech(200);
  await caller.say(speech);
  caller.press('4#');
  caller.sendRaw(JSON.stringify({ event: 'large', text: 'é'.repeat(40_000) }));
  expect(await caller.hangUp()).toEqual({ reason: 'caller_hung_up' });

  const [stream] = bot.streams;
  const numbers = stream.texts.map((text) => JSON.parse(text).sequenceNumber).filter(Boolean);
  expect(numbers).toEqual(numbers.map((_, index) => String(index + 1)));
  expect(stream.texts[0]).toBe('{"event":"connected","protocol":"Call","version":"1.0.0"}');
  expect(stream.events('start')[0].start.customParameters).toEqual({ k: 'a&b' });
  expect(stream.texts[2]).toBe(
    '{"event":"media","sequenceNumber":"2","media":{"track":"inbound","chunk":"1","timestamp":"0",' +
      `"payload":"${speech.frames[0].base64}"},"streamSid":"${stream.sid}"}`,
  );
  const payloads = stream.events('media').map(({ media }) => media.payload);
  expect(payloads.slice(0, 10)).toEqual(speech.frames.map(({ base64 }) => base64));
  expect(stream.events('dtmf').map(({ dtmf }) => dtmf.digit)).toEqual(['4', '#']);
  expect(stream.events('large')[0].text).toHaveLength(40_000);
  expect(JSON.parse(stream.texts.at(-1)).event).toBe('stop');
});

test('hears a reply, and echoes its mark only once it has played', async () => {
  const marks = [];
  bot = await startBot({ onMessage: ({ event }) => event === 'mark' && marks.push(performance.now()) });
  const caller = await dialTwilio(bot.wsUrl);
  const spoken = await caller.say(syntheticSpeech(200));
  bot.streams[0].play(sound(300));
  bot.streams[0].send('mark', { mark: { name: 'end' } });
  const reply = await caller.waitForReply({ quietMs: 50 });
  await caller.until(() => marks.length > 0);
  expect(reply.responseMs).toBeCloseTo(reply.startMs - spoken.endMs);
  expect(Buffer.from(reply.audio)).toEqual(sound(300));
  expect(marks[0]).toBeGreaterThanOrEqual(reply.endMs);
  await caller.hangUp();
});

test('warns of a message for another stream, and plays none of it', async () => {
  bot = await startBot();
  const caller = await dialTwilio(bot.wsUrl);
  bot.streams[0].send('media', { streamSid: 'MZother', media: { payload: sound(20).toString('base64') } });
  await caller.until(() => caller.warnings.length > 0);
  expect(caller.soundUntilMs).toBe(0);
  await caller.hangUp();
});

test('follows <Redirect> to a new stream when the socket closes', async () => {
  bot = await startBot({ routes: { '/answer': `${CONNECT}<Redirect>/resume</Redirect>`, '/resume': CONNECT } });
  const caller = await dialTwilio(`${bot.url}/answer`);
  bot.streams[0].socket.terminate();
  await caller.until(() => caller.reconnects === 1);
  expect(bot.requests[1].fields).toMatchObject({ CallSid: bot.requests[0].fields.CallSid, CallStatus: 'in-progress' });
  await once(bot.streams[1].socket, 'message');
  bot.streams[1].socket.close();
  await expect(caller.waitForReply()).rejects.toThrow('The call ended (hung_up) before a reply');
});

test.each([
  ['<Reject reason="busy"/>', 'rejected', /^busy$/],
  ['<Say>Bye</Say><Pause length="0"/><Hangup/><Reject/>', 'hung_up', /^$/],
  ['<Connect><Stream url="WS/refused"/></Connect><Dial><Sip>sip:a@b</Sip></Dial>', 'transferred', /^sip:a@b$/],
  ['<Connect><Stream url="WS/refused"/></Connect>', 'failed', /refused.*403/],
  ['<Connect><Stream url="WS/stream?token=1"/></Connect>', 'failed', /no query string/],
  ['<Redirect>/missing</Redirect>', 'failed', /404 No such route/],
  ['<Redirect>/answer</Redirect>', 'failed', /too many redirects/],
  ['<Say>unclosed', 'failed', /end tag/],
])('%s ends the call as %s', async (verbs, reason, detail) => {
  bot = await startBot({ routes: { '/answer': verbs } });
  const { ending } = await dialTwilio(`${bot.url}/answer`);
  expect(ending.reason).toBe(reason);
  expect(ending.detail ?? '').toMatch(detail);
});

test("a bot's reason for refusing cannot drive the terminal", async () => {
  bot = await startBot({ routes: { '/answer': '<Reject reason="busy&#x9b;2J"/>' } });
  expect(describeEnding((await dialTwilio(`${bot.url}/answer`)).ending)).toBe('rejected: busy 2J');
});
