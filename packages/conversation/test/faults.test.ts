import { pcm16 } from '@trunkline/audio';
import { FakeCall } from '@trunkline/conversation/testing';
import { ProviderError } from '@trunkline/core';
import { intoReply, LONG_REPLY } from './support.ts';

const BROKEN = { error: new ProviderError('503') };
const played = (call) => Buffer.concat(call.line.played.map(({ audio }) => audio));

test('when STT has no provider left, the agent apologises and does not reconnect', async () => {
  const call = new FakeCall();
  await call.sound(400);
  call.stt.stream.fail();
  await call.until(() => call.ending);
  expect(call.stt.streams).toHaveLength(1);
  expect(call.said).toEqual([expect.stringMatching(/technical problem/)]);
  expect(call.ending).toEqual({ reason: 'provider_failed' });
});

test.each([
  ['throws an error of its own', { error: new TypeError('no such field') }],
  ['hangs', { firstTokenMs: 1e9 }],
  ['says nothing', { text: '' }],
  ['refuses', { error: new ProviderError('refusal', { emptyReply: true }) }],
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
])('an LLM with no provider left ends the call (the line can transfer: %s)', async (canTransfer, ending) => {
  const call = new FakeCall({ answers: [BROKEN], settings: { failureTransferTo: '+15555550111' } });
  call.line.canTransfer = canTransfer;
  await call.ask('Are you open?');
  expect(call.ending).toEqual(ending);
  expect(call.said[0].includes('transfer')).toBe(canTransfer);
});

test('two empty answers in a row end the call', async () => {
  const call = new FakeCall({ answers: [''] });
  await call.ask('Are you open?');
  await call.ask('Are you open?');
  expect(call.ending).toEqual({ reason: 'provider_failed' });
});

test.each(['well ', 'ดี'])('an LLM that trickles %j and never ends a sentence is heard within 3 s', async (token) => {
  const call = new FakeCall({ answers: [{ text: Array(100).fill(token), tokenMs: 400 }] });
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

test.each(['error', 'hang'])('the apology plays from the cache when the voice is dead (%s)', async (fault) => {
  const call = new FakeCall({ answers: [LONG_REPLY] });
  await call.wait(1000);
  call.tts.fault = () => fault;
  await call.ask('Are you open?');
  expect(call.said).toEqual([expect.stringMatching(/^I am sorry.*later\.$/)]);
  expect(call.ending).toEqual({ reason: 'provider_failed' });
});

test('a local voice makes the whole greeting before the apology', async () => {
  const call = new FakeCall({ settings: { greeting: 'Hello and welcome. This is the front desk. How can I help?' } });
  await call.untilQuiet();
  expect(call.tts.texts.slice(-3)).toEqual([
    'How can I help?',
    expect.stringMatching(/^I am sorry/),
    expect.stringMatching(/later\.$/),
  ]);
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

test('a stall of the loop in mid-speech is not taken for the end of the turn', async () => {
  const call = new FakeCall();
  await call.sound(400);
  call.stt.stream.interim('Book a table.');
  await call.clock.advance(2000);
  // The tick comes before the audio that waited in the socket.
  call.session.tick(call.clock.now());
  await call.sound(400);
  call.stt.stream.final('Book a table for two.');
  await call.untilQuiet();
  expect(call.eventsOf('caller_said').map(({ text }) => text)).toEqual(['Book a table for two.']);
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
