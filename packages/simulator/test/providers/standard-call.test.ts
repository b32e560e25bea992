import { PROVIDER_FLOOR_MS } from '../../src/providers/index.ts';
import { chat, create, listen, openVoice, quiet, simulate, speak, speech, until } from './rig.ts';

test.concurrent('the providers are never quicker than the floor, even when asked to finalize', async () => {
  const sim = await simulate();
  const [call, llm, voice] = [
    listen(create.stt(sim.agent.stt)),
    create.llm(sim.agent.llm),
    openVoice(create.tts(sim.agent.tts)),
  ];
  await until(() => sim.counters.stt.open === 1);
  const speechEndMs = performance.now();
  call.stream.write(speech(2600));
  call.stream.finalize();
  await until(() => call.finals.length > 0);
  expect(performance.now() - speechEndMs).toBeGreaterThanOrEqual(250);
  const sentence = await new Promise((resolve) =>
    chat(llm, {}, (text) => text.endsWith('.') && resolve(text)).catch(() => {}),
  );
  await new Promise((audio) => voice.speak(sentence, { audio, words() {}, done() {}, error() {} }));
  expect(PROVIDER_FLOOR_MS).toBe(625);
  expect(performance.now() - speechEndMs).toBeGreaterThanOrEqual(PROVIDER_FLOOR_MS);
});

test.concurrent('no two replies share a sentence, and each takes 4.8 s to say', async () => {
  const sim = await simulate();
  const replies = await Promise.all(Array.from({ length: 100 }, () => chat(create.llm(sim.agent.llm))));
  const sentences = replies.flatMap(({ text }) => text.split(/(?<=\.) /));
  expect(new Set(sentences).size).toBe(300);
  const voice = openVoice(create.tts(sim.agent.tts));
  const spoken = sentences.slice(0, 3).map((text) => speak(voice, text));
  await Promise.all(spoken.map(({ ended }) => ended));
  expect(spoken.reduce((sum, { bytes }) => sum + bytes, 0)).toBe(4800 * 8);
});

test.concurrent.each([false, true])(
  'with wrongInterim %s, the last interim result is as wrong',
  async (wrongInterim) => {
    const call = listen(create.stt((await simulate({ pauseInterim: true, wrongInterim })).agent.stt));
    call.say(2600);
    await until(() => call.finals.length > 0);
    expect(call.transcripts.findLast(({ final }) => !final).text !== call.finals[0]).toBe(wrongInterim);
  },
);

test.concurrent('speech is reported for each utterance, even one that a closed connection cut short', async () => {
  const utterances = [];
  const call = listen(create.stt((await simulate({ onUtterance: (one) => utterances.push(one) })).agent.stt));
  for (const audio of [speech(400), quiet(100), speech(400), quiet(400), speech(600)]) call.stream.write(audio);
  await until(() => call.finals.length > 0);
  call.stream.close();
  await until(() => utterances.length === 2);
  expect(utterances).toMatchObject([
    { speechMs: 900, complete: true },
    { speechMs: 600, complete: false },
  ]);
});

test.concurrent('with minSpeechMs, a hole does not split an utterance, even if the client asks for its end', async () => {
  const sim = await simulate({ minSpeechMs: 500, transcript: ({ speechMs }) => `spoke ${speechMs}` });
  const call = listen(create.stt(sim.agent.stt));
  call.say(300);
  call.stream.write(quiet(2000));
  call.say(300);
  await until(() => call.finals.length > 0);
  expect(call.finals).toEqual(['spoke 2800']);
});

test.concurrent('warming opens a connection without a request, and requests reuse connections', async () => {
  const sim = await simulate();
  const llm = create.llm(sim.agent.llm);
  llm.warm();
  await until(() => sim.counters.llm.connections === 1);
  expect(sim.counters.llm.requests).toBe(0);
  for (let i = 0; i < 4; i++) await chat(llm);
  expect(sim.counters.llm.connections).toBeLessThanOrEqual(2);
});
