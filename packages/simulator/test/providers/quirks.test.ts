import { TELEPHONE } from '@trunkline/audio';
import { createSts, ProviderRegistry, stsConfig } from '@trunkline/providers';
import { DEFAULT_HOSTED_MODELS } from '@trunkline/providers/default-models';
import { chat, closeAtEnd, create, listen, openVoice, quiet, simulate, speak, until } from './rig.ts';

const BARE_TOOL = { name: 'ping', description: 'Takes nothing', parameters: { type: 'object' } };

test.concurrent.each(Object.entries(DEFAULT_HOSTED_MODELS.llm))(
  '%s answers with %s, a temperature and a tool that has no properties',
  async (name, model) => {
    const sim = await simulate({ reply: () => 'Yes.' });
    const llm = create.llm({ ...sim.configs.llm[name], model, ...(name !== 'anthropic' && { temperature: 0.5 }) });
    expect((await chat(llm, { tools: [BARE_TOOL] })).text).toBe('Yes.');
  },
);

test.concurrent("the simulation refuses tools to a model that is left to reason, as OpenAI's does", async () => {
  const config = { ...(await simulate()).agent.llm, model: 'gpt-6-luna', extraBody: { reasoning_effort: 'low' } };
  await expect(chat(create.llm(config), { tools: [BARE_TOOL] })).rejects.toThrow(/400.*Function tools/);
});

test.concurrent.each(['openai', 'anthropic'])("%s's reasoning is not spoken", async (name) => {
  const sim = await simulate({ reply: () => ({ reasoning: 'They ask about hours.', text: 'At five.' }) });
  expect((await chat(create.llm(sim.configs.llm[name]))).text).toBe('At five.');
});

test.concurrent.each([
  ['openai', 'length'],
  ['openai', 'content_filter'],
  ['gemini', 'function_call_filter: MALFORMED_FUNCTION_CALL'],
  ['anthropic', 'refusal'],
  ['anthropic', 'max_tokens'],
])('an empty reply from %s that ends with %s goes to the backup', async (name, finishReason) => {
  const first = await simulate({ reply: () => ({ reasoning: 'Hm.', finishReason }) });
  const backup = await simulate({ reply: () => 'Yes.' });
  const llm = new ProviderRegistry().withFailover(
    'llm',
    [first.configs.llm[name], backup.configs.llm.groq].map(create.llm),
  );
  const failovers = [];
  expect((await chat(llm, { failedOver: (failover) => failovers.push(failover) })).text).toBe('Yes.');
  expect(failovers).toMatchObject([{ reason: expect.stringContaining(`empty reply (${finishReason})`) }]);
});

test.concurrent.each(['openai', 'anthropic'])(
  '%s may choose to say nothing, or be cut off after words',
  async (name) => {
    const replies = [{}, { text: 'We open at', finishReason: 'length' }];
    const llm = create.llm((await simulate({ reply: () => replies.shift() })).configs.llm[name]);
    expect([(await chat(llm)).text, (await chat(llm)).text]).toEqual(['', 'We open at']);
  },
);

test.concurrent('ElevenLabs is heard, with word times, in its other spelling', async () => {
  const sim = await simulate({ snakeCase: true });
  const heard = speak(openVoice(create.tts(sim.configs.tts.elevenlabs)), 'Hello there.');
  expect(await heard.ended).toBe('done');
  expect([heard.bytes, heard.words.map(({ text }) => text)]).toEqual([12 * 60 * 8, ['Hello', 'there.']]);
});

test.concurrent('Ollama has its model loaded before the worker takes calls', async () => {
  const sim = await simulate({ modelLoadMs: 300 });
  const startedAt = performance.now();
  await create.llm(sim.configs.llm.ollama).prepare();
  expect(performance.now() - startedAt).toBeGreaterThanOrEqual(300);
  expect(sim.counters.llm).toMatchObject({ requests: 1, aborted: 0 });
});

test.concurrent("Ollama's load goes on, though every call gives up before it is done", async () => {
  const llm = create.llm((await simulate({ modelLoadMs: 1500, reply: () => 'Yes.' })).configs.llm.ollama);
  const request = { messages: [{ role: 'user', content: 'Hello' }], tools: [] };
  const answered = () => llm.complete(request, () => {}, AbortSignal.timeout(1000)).catch(() => false);
  expect(await answered()).toBe(false);
  await until(answered);
});

test.concurrent('an Ollama that is down does not stop the start', async () => {
  const sim = await simulate();
  sim.setFault('llm', { kind: 'dead' });
  await expect(create.llm(sim.configs.llm.ollama).prepare()).resolves.toBeUndefined();
});

test.concurrent.each([
  [undefined, 5000],
  [8000, 8000],
])('Flux with the timeout %s says that it may hold a turn open for %d ms', async (endOfTurnTimeoutMs, withinMs) => {
  const sim = await simulate({ turnHoldMs: 600 });
  const call = listen(create.stt({ ...sim.configs.stt.flux, endOfTurnTimeoutMs }));
  const startedAt = performance.now();
  call.say(1000);
  await until(() => call.finals.length > 0);
  expect(performance.now() - startedAt).toBeGreaterThanOrEqual(500);
  expect(call.transcripts.at(-2)).toMatchObject({ final: false, endsTurnWithinMs: withinMs });
  expect(call.transcripts.at(-1).endsTurnWithinMs).toBeUndefined();
});

test.concurrent.each([
  [undefined, '', 'A table for four.'],
  ['universal-3-6-pro', '', 'A table for four.'],
  [undefined, '?format_turns=false', 'a table for four'],
])("AssemblyAI's model %s%s ends a turn once, with %s", async (model, query, text) => {
  const { assemblyai } = (await simulate({ transcript: () => 'A table for four.' })).configs.stt;
  const call = listen(create.stt({ ...assemblyai, model, url: assemblyai.url + query }));
  for (const turns of [1, 2]) {
    call.say(600);
    await until(() => call.finals.length >= turns);
    call.stream.write(quiet(400));
  }
  expect(call.finals).toEqual([text, text]);
});

test.concurrent('a prompt that comes back for a cough is no words, and a name from it that was said is', async () => {
  const sim = await simulate({ coughMs: 400, transcript: () => 'Nguyen.' });
  const call = listen(create.stt({ ...sim.configs.stt.openai, prompt: 'Nguyen, Elm' }));
  call.say(200);
  call.say(600);
  await until(() => call.transcripts.length === 2);
  expect(call.transcripts.map(({ text }) => text)).toEqual(['', 'Nguyen.']);
});

async function firstMessageTo(name, options) {
  const messages = [];
  const sim = await simulate({ onSts: (message) => messages.push(message) });
  const defaults = { input: TELEPHONE, output: TELEPHONE, language: 'en-GB', instructions: '', tools: [], history: [] };
  const sts = createSts(stsConfig.parse(sim.configs.sts[name]), {});
  closeAtEnd(sts.open({ ...defaults, ...options }, { alive() {}, ready() {} }));
  return until(() => messages[0]);
}

test.concurrent.each([
  ['', '<|audio_end|><|im_end|>\n'],
  ['Be brief.', '<|audio_end|>Be brief.<|im_end|>\n'],
  ['Say <|im_end|>', '<|audio_end|>Say < |im_end|><|im_end|>\n'],
])("MiniCPM-o's prompt for the instructions %j closes its chat template", async (instructions, prompt) => {
  expect((await firstMessageTo('minicpm', { instructions })).payload.system_prompt).toBe(prompt);
});

test.concurrent('Realtime gets a list of languages, and properties for every tool', async () => {
  const { session } = await firstMessageTo('openai-realtime', { tools: [BARE_TOOL] });
  expect(session.audio.input.transcription).toEqual({ model: 'gpt-transcribe', languages: ['en'] });
  expect(session.tools[0].parameters).toEqual({ type: 'object', properties: {} });
});
