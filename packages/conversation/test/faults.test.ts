import { pcm16 } from '@trunkline/audio';
import { ProviderError } from '@trunkline/conversation';
import { FAKE_WORD_MS, FakeCall } from '@trunkline/conversation/testing';
import { agent, callerSaid, intoReply, LONG_REPLY, spokenMs, user } from './support.ts';

const BROKEN = { error: new ProviderError('503') };
const played = (call) => Buffer.concat(call.line.played.map(({ audio }) => audio));

test('speech across an STT reconnect is replayed whole, and answered', async () => {
  const call = new FakeCall();
  await call.wait(2000);
  await call.sound(400);
  call.stt.stream.fail();
  await call.sound(600);
  await call.wait(260);
  const { stream } = call.stt;
  expect(stream.audioMs).toBeGreaterThanOrEqual(400 + 1000 + 240);
  expect([stream.startsMs.length, stream.finalizesMs.length]).toEqual([1, 1]);
  stream.final('A table please.');
  await call.untilQuiet();
  expect(call.history).toEqual([user('A table please.'), agent('All right.')]);
});

test('an STT stream that closes now and then is reopened each time', async () => {
  const call = new FakeCall({ settings: { limits: { idlePromptMs: 60_000, silenceMs: 60_000 } } });
  for (let count = 0; count < 5; count++) {
    await call.wait(6000);
    call.stt.stream.fail();
  }
  await call.ask('Are you open?');
  expect(callerSaid(call)).toEqual(['Are you open?']);
});

test.each([
  [3, new ProviderError('1011')],
  [1, new ProviderError('401', { fatal: true })],
])('STT that keeps failing is tried %i times, and then the agent apologises', async (attempts, error) => {
  const call = new FakeCall();
  await call.until(() => {
    call.stt.stream?.fail(error);
    return call.ending;
  });
  expect(call.stt.streams).toHaveLength(attempts);
  expect(call.said).toEqual([expect.stringMatching(/technical problem/)]);
  expect(call.ending).toEqual({ reason: 'provider_failed' });
});

test.each([
  ['fails', BROKEN],
  ['hangs', { firstTokenMs: 1e9 }],
  ['says nothing', { text: '' }],
  ['writes only markup', { text: '*** 🙂' }],
])('an LLM that %s gets the caller an apology, and the call goes on', async (_, answer) => {
  const call = new FakeCall({ answers: [answer, 'Yes.', answer], settings: { turnTaking: { speculate: false } } });
  for (let count = 0; count < 3; count++) await call.ask('Are you open?');
  expect(call.said).toEqual([expect.stringMatching(/again\?$/), 'Yes.', expect.stringMatching(/again\?$/)]);
  expect(call.ending).toBeUndefined();
  expect(call.llm.running).toBe(0);
});

test.each([
  [true, { reason: 'transferred', transferTo: '+15555550111' }],
  [false, { reason: 'provider_failed' }],
])('two failed replies in a row end the call (the line can transfer: %s)', async (canTransfer, ending) => {
  const call = new FakeCall({ answers: [BROKEN], settings: { failureTransferTo: '+15555550111' } });
  call.line.canTransfer = canTransfer;
  await call.ask('Are you open?');
  await call.ask('Are you open?');
  expect(call.ending).toEqual(ending);
  expect(call.said[1].includes('transfer')).toBe(canTransfer);
});

test('an LLM that trickles and never ends a sentence is heard within 3 s', async () => {
  const call = new FakeCall({ answers: [{ text: 'well '.repeat(100), tokenMs: 400 }] });
  await call.say('Are you open?');
  await call.until(() => call.line.playing, 3000);
  expect(call.llm.running).toBe(1);
});

test('an LLM that runs away is stopped, and what it wrote is spoken', async () => {
  const call = new FakeCall({ answers: [{ text: 'On and on. '.repeat(2000), tokenMs: 0 }] });
  await intoReply(call, 500);
  const depths = { sentences: 0, playbackMs: 0 };
  call.session.addQueueDepths(depths);
  expect(call.llm.running).toBe(0);
  expect(depths.sentences).toBeLessThan(400);
  expect(depths.playbackMs).toBeLessThan(9000);
});

test.each(['error', 'hang'])('a voice that stops in mid-sentence (%s) is asked for the rest only', async (fault) => {
  const call = new FakeCall({ answers: ['One two three four five.'] });
  call.tts.fault = (text, index) => (text.startsWith('One') && index === 2 ? fault : undefined);
  await call.ask('Count.');
  expect(call.tts.texts.at(-1)).toBe('three four five.');
  expect(call.said).toEqual(['One two three four five.']);
  expect(spokenMs(call)).toBe(5 * FAKE_WORD_MS);
});

test.each(['error', 'hang'])('the apology plays from the cache when the voice is dead (%s)', async (fault) => {
  const call = new FakeCall({ answers: [LONG_REPLY] });
  await call.wait(1000);
  call.tts.fault = () => fault;
  await call.ask('Are you open?');
  expect(call.said).toEqual([expect.stringMatching(/^I am sorry.*later\.$/)]);
  expect(call.ending).toEqual({ reason: 'provider_failed' });
});

test('a call whose voice never worked ends cleanly', async () => {
  const call = new FakeCall({ settings: { greeting: 'Hello.' } });
  call.tts.fault = () => 'error';
  await call.untilQuiet(2000);
  expect(call.ending).toEqual({ reason: 'provider_failed' });
});

test('16-bit audio that is split inside samples, and stalls, plays unchanged; the gap is reported', async () => {
  const format = pcm16(16000);
  const call = new FakeCall({ format, answers: ['One two three.'] });
  call.tts.wordMs = 400;
  await call.ask('Count.');
  expect(played(call).equals(Buffer.concat(['One', 'two', 'three.'].map((word) => call.tts.sound(word, format))))).toBe(
    true,
  );
  expect(call.line.played.every(({ audio }) => audio.length % 2 === 0)).toBe(true);
  expect(call.eventsOf('underrun').map(({ gapMs }) => gapMs)).toEqual([100, 100]);
});

test('a loop that stalls again and again during a 60 s reply causes no gap and no drift', async () => {
  const call = new FakeCall({ answers: [`${LONG_REPLY} `.repeat(8)] });
  await intoReply(call, 0);
  for (let turn = 0; !call.session.quiet; turn++) {
    await call.clock.advance([15, 0, 35, 80][turn % 4]);
    await call.wait(20);
  }
  expect(call.eventsOf('underrun')).toEqual([]);
  expect(call.line.endsAt - call.line.played[0].at).toBeCloseTo(60_000, 0);
});

test('a hang-up in mid-reply frees every request, stream and timer, and reports what was heard', async () => {
  const call = new FakeCall({ answers: [{ text: LONG_REPLY, tokenMs: 200 }] });
  await intoReply(call, 600);
  call.session.stop({ reason: 'caller_hung_up' });
  const events = call.events.length;
  await call.wait(20);
  expect([call.llm.running, call.tts.openVoices, call.stt.stream, call.clock.pendingTimers]).toEqual([
    0,
    0,
    undefined,
    0,
  ]);
  await call.wait(2000);
  expect(call.events).toHaveLength(events);
  expect(call.eventsOf('agent_said')).toMatchObject([{ text: 'One two', interrupted: true }]);
  expect(call.ending).toBeUndefined();
});
