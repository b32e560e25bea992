import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { FakeCall } from '@trunkline/conversation/testing';

const MINUTE_MS = 60_000;

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

async function bytesAfter(call, minutes) {
  while (call.clock.now() < minutes * MINUTE_MS) {
    await call.ask('Is there a table for two tonight?');
    const { events, checkpoints, line, llm, tts, stt } = call;
    for (const log of [events, checkpoints, line.played, line.captions, llm.requests, tts.texts, stt.stream.writes])
      log.length = 0;
  }
  // Buffers are freed one collection after the objects that held them.
  collectGarbage();
  collectGarbage();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

test('a call of an hour grows by less than 0.1 MB a minute', async () => {
  const call = new FakeCall({ answers: ['Yes, there is one at seven. Shall I book it?'] });
  const early = await bytesAfter(call, 2);
  expect(((await bytesAfter(call, 59)) - early) / 57).toBeLessThan(100_000);
  expect(call.ending).toBeUndefined();
}, 120_000);
