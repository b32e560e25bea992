import { jest } from '@jest/globals';
import { TELEPHONE } from '@trunkline/audio';
import { ProviderRegistry } from '@trunkline/providers';
import { chat, closeAtEnd, create, openVoice, quiet, simulate, speech, until } from './rig.ts';

const sim = await simulate({ reply: () => 'Yes, we are.' });
const fault = new TypeError('A fault of our own');
const throwFault = () => {
  throw fault;
};

/** Each uses a provider with a listener that throws, and resolves once the work is done even so. */
const USE = {
  stt: (provider) =>
    new Promise((resolve, error) => {
      const transcript = ({ final, text }) => throwFault(final && text && resolve());
      const stream = closeAtEnd(provider.open({ format: TELEPHONE, language: 'en' }, { transcript, error }));
      stream.speechStarted();
      for (const audio of [speech(1200), quiet(400)]) stream.write(audio);
      stream.finalize();
    }),
  llm: (provider) => chat(provider, {}, throwFault),
  tts: (provider) =>
    new Promise((done, error) => openVoice(provider).speak('Hello.', { audio: throwFault, words() {}, done, error })),
};

let uncaught;
beforeEach(() => {
  uncaught = [];
  const { nextTick } = process;
  const catching = (callback, args) => {
    try {
      callback(...args);
    } catch (error) {
      uncaught.push(error);
    }
  };
  jest.spyOn(process, 'nextTick').mockImplementation((callback, ...args) => nextTick(catching, callback, args));
});
afterEach(() => jest.restoreAllMocks());

test.each([
  ['stt', 'deepgram'],
  ['stt', 'openai'],
  ['llm', 'openai'],
  ['llm', 'anthropic'],
  ['tts', 'cartesia'],
  ['tts', 'openai'],
])('what a listener of %s %s throws is thrown on as it is, and the provider is not blamed', async (stage, name) => {
  const health = [];
  const providerRegistry = new ProviderRegistry(undefined, {
    healthChanged: (_stage, _name, state) => health.push(state),
  });
  await USE[stage](providerRegistry.withFailover(stage, [create[stage](sim.configs[stage][name])]));
  await until(() => uncaught.length > 0);
  expect(uncaught.every((error) => error === fault)).toBe(true);
  expect(health).toEqual(['healthy']);
});

test("a user's own provider is not blamed either", async () => {
  const own = {
    name: 'own',
    local: true,
    async complete(_request, onText) {
      onText(await Promise.resolve('Yes.'));
      return { toolCalls: [] };
    },
  };
  expect(await USE.llm(new ProviderRegistry().withFailover('llm', [own]))).toMatchObject({ servedBy: 'own' });
  await until(() => uncaught.length > 0);
  expect(uncaught).toEqual([fault]);
});
