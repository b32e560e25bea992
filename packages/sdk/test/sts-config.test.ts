import { configSchema, planFor, validate } from '../src/runtime.ts';

const parse = (agents) => validate(configSchema, { gateways: { browser: {} }, agents }, 'The config');
const moshi = { provider: 'moshi', url: 'ws://10.0.0.5:8998/api/chat' };
const realtime = { provider: 'openai-realtime', apiKey: 'key' };

test.each([
  [{ sts: realtime, localOnly: true }, /sts: openai-realtime is hosted/],
  [{ sts: realtime, routes: { a: { key: 1, say: 'A.' } } }, /routes: a speech-to-speech model answers/],
  [{ sts: moshi, instructions: 'Be brief.' }, /moshi takes no instructions/],
  [{ sts: moshi, tools: { bye: { builtIn: 'hangUp' } } }, /moshi calls no tools/],
  [{ sts: moshi, language: 'ko' }, /moshi, as configured, lacks/],
])('%j is refused', (agent, message) => {
  expect(() => parse({ default: agent })).toThrow(message);
});

test('agents on one server share its seat, and need no model to hear or think with', () => {
  const { agents, models } = planFor(
    parse({ a: { sts: moshi }, b: { sts: { ...moshi, local: true }, localOnly: true } }),
  );
  expect(agents.a.seats).toEqual([{ name: 'sts:10.0.0.5:8998/api/chat', max: 1 }]);
  expect(agents.b.seats).toEqual(agents.a.seats);
  expect(models).toEqual(['silero-vad', expect.any(String)]);
});
