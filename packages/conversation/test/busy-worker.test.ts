import { FAKE_WORD_MS, FakeCall } from '@trunkline/conversation/testing';
import { intoReply, LONG_REPLY, spokenMs } from './support.ts';

/** The largest batches that a worker makes. */
const BUSIEST = { urgent: 2, speech: 4, idle: 6 };
const PHASES_MS = [0, 20, 40, 60, 80, 100];

async function callOn(batching, phaseMs) {
  const call = new FakeCall({ answers: [LONG_REPLY, 'Go ahead.'] });
  call.batching = batching;
  await call.wait(500 + phaseMs);
  return call;
}

test('a session says how promptly it needs its ticks', async () => {
  const call = await callOn(undefined, 0);
  expect(call.session.activity).toBe('idle');
  await call.say('Tell me everything.');
  expect(call.session.activity).toBe('speech');
  await call.wait(100);
  expect(call.session.activity).toBe('urgent');
  await call.until(() => call.line.playing);
  expect(call.session.activity).toBe('idle');
  await call.sound(100);
  expect(call.session.activity).toBe('urgent');
});

test.each(PHASES_MS)('on the busiest worker, a reply is whole and at most 80 ms later (phase %d)', async (phaseMs) => {
  const responseMs = async (call) => {
    // The fake STT's interim results do not wait for their audio, as a real one's must.
    await call.say('Tell me everything.', { interim: '' });
    const askedAt = call.clock.now();
    await call.until(() => call.line.playing);
    return call.clock.now() - askedAt;
  };
  const busy = await callOn(BUSIEST, phaseMs);
  expect((await responseMs(busy)) - (await responseMs(await callOn(undefined, phaseMs)))).toBeLessThanOrEqual(80);
  await busy.untilQuiet();
  expect(busy.said).toEqual([LONG_REPLY]);
  expect(spokenMs(busy)).toBe(25 * FAKE_WORD_MS);
  expect(busy.eventsOf('underrun')).toEqual([]);
});

test.each(PHASES_MS)('on the busiest worker, a barge-in takes at most 60 ms longer (phase %d)', async (phaseMs) => {
  const stopMs = async (call) => {
    await intoReply(call, 1000 + phaseMs);
    const spokeAt = call.clock.now();
    await call.sound(600);
    return call.line.clears[0] - spokeAt;
  };
  expect((await stopMs(await callOn(BUSIEST, 0))) - (await stopMs(await callOn(undefined, 0)))).toBeLessThanOrEqual(60);
});

test('on the busiest worker, a stall of half a second leaves no gap in a reply', async () => {
  const call = await callOn(BUSIEST, 0);
  await intoReply(call, 2000);
  await call.clock.advance(500);
  await call.untilQuiet();
  expect(call.eventsOf('underrun')).toEqual([]);
});

test('after a crash, the audio that was sent far ahead is cleared before the sentence is said again', async () => {
  const call = await callOn(BUSIEST, 0);
  await intoReply(call, 1000);
  call.crash();
  const clearsBefore = call.line.clears.length;
  call.session.inheritAudio();
  await call.wait(20);
  expect(call.line.clears).toHaveLength(clearsBefore);
  await call.untilQuiet();
  expect(call.line.clears).toHaveLength(clearsBefore + 1);
});
