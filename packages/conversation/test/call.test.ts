import { pcm16 } from '@trunkline/audio';
import { FAKE_WORD_MS, FakeCall } from '@trunkline/conversation/testing';
import { snapshotSchema } from '@trunkline/core';
import { agent, LONG_REPLY, spokenMs, user } from './support.ts';

test('a call is greeted, heard and answered', async () => {
  const call = new FakeCall({
    settings: { greeting: 'Hello there.', instructions: 'Be brief.' },
    answers: ['We open at nine.'],
  });
  await call.untilQuiet();
  await call.ask('When do you open?');

  expect(call.llm.requests.map(({ messages }) => messages)).toEqual([
    [{ role: 'system', content: 'Be brief.' }, agent('Hello there.'), user('When do you open?')],
  ]);
  expect(call.said).toEqual(['Hello there.', 'We open at nine.']);
  expect(call.history).toEqual([agent('Hello there.'), user('When do you open?'), agent('We open at nine.')]);
  expect(spokenMs(call)).toBe(6 * FAKE_WORD_MS);
  expect(call.line.captions.filter(({ final }) => final).map(({ speaker }) => speaker)).toEqual([
    'agent',
    'caller',
    'agent',
  ]);
  for (const snapshot of call.checkpoints) expect(snapshotSchema.parse(snapshot)).toEqual(snapshot);
});

test('the first sentence plays while the model still writes', async () => {
  const call = new FakeCall({ answers: [{ text: LONG_REPLY, tokenMs: 100 }] });
  await call.say('Tell me everything.');
  await call.until(() => call.line.playing);
  expect(call.llm.running).toBe(1);
});

test('a turn reports where its time went, and what it used', async () => {
  const call = new FakeCall({ answers: ['We open at nine.'] });
  await call.say('When do you open?');
  const speechEndedAt = call.clock.now();
  await call.untilQuiet();

  const [{ timings }] = call.eventsOf('turn');
  expect(timings).toMatchObject({ llmFirstTokenMs: 200, ttsFirstAudioMs: 100 });
  expect(Math.abs(timings.speechEndToAudioMs - (call.line.played[0].at - speechEndedAt))).toBeLessThanOrEqual(32);
  const units = call.eventsOf('usage').flatMap(({ usage }) => usage.map(({ unit }) => unit));
  expect(units.sort()).toEqual(['characters', 'inputTokens', 'outputTokens', 'seconds']);
});

test('audio goes to the line in large pieces, never further ahead than it allows', async () => {
  const call = new FakeCall({ answers: [LONG_REPLY] });
  await call.say('Tell me everything.');
  await call.until(() => {
    expect(call.line.endsAt - call.clock.now()).toBeLessThanOrEqual(call.line.leadMs);
    return call.session.quiet;
  });
  expect(spokenMs(call) / call.line.played.length).toBeGreaterThan(130);
  expect(call.eventsOf('underrun')).toEqual([]);
});

test('audio goes to STT in 320 ms pieces on a quiet line, and in 80 ms pieces during speech', async () => {
  const call = new FakeCall();
  await call.wait(4000);
  expect(call.stt.stream.writes.map(({ length }) => length)).toEqual(Array(12).fill(2560));
  await call.sound(1000);
  expect(call.stt.stream.writes.slice(-10).map(({ length }) => length)).toEqual(Array(10).fill(640));
});

test('a caller who speaks while the agent function runs loses no audio, and STT is told where speech began', async () => {
  const call = new FakeCall({ agents: () => call.clock.sleep(1500).then(() => call.agent) });
  await call.wait(500);
  await call.sound(400);
  await call.wait(1100);
  expect(call.stt.stream.audioMs).toBeGreaterThan(1920);
  expect(call.stt.stream.startsMs).toEqual([expect.any(Number)]);
  expect(call.stt.stream.startsMs[0]).toBeGreaterThan(500);
  expect(call.stt.stream.startsMs[0]).toBeLessThan(800);
});

test('providers get the formats that they ask for', async () => {
  const call = new FakeCall({ answers: ['We open at nine.'] });
  call.stt.format = pcm16(16000);
  call.tts.format = pcm16(22050);
  await call.ask('When do you open?');
  expect(spokenMs(call)).toBeCloseTo(4 * FAKE_WORD_MS, -1);
  expect(Math.abs(call.stt.stream.audioMs - call.clock.now())).toBeLessThan(120);
});
