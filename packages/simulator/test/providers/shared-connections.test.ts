import { byteLengthOf, pcm16, TELEPHONE } from '@trunkline/audio';
import { STANDARD } from '../../src/providers/index.ts';
import { closeAtEnd, create, openVoice, simulate, speak, until } from './rig.ts';

test('forty Cartesia voices share three connections, which close with the last of them', async () => {
  const sim = await simulate();
  const provider = create.tts(sim.configs.tts.cartesia);
  const voices = Array.from({ length: 40 }, () => openVoice(provider));
  const texts = voices.map((_, index) => 'a'.repeat(1 + (index % 5)));
  const heard = voices.map((voice, index) => speak(voice, texts[index]));
  expect(await Promise.all(heard.map(({ ended }) => ended))).toEqual(texts.map(() => 'done'));
  expect(heard.map(({ bytes }) => bytes)).toEqual(
    texts.map(({ length }) => byteLengthOf(TELEPHONE, length * STANDARD.speechMsPerCharacter)),
  );
  await until(() => sim.counters.tts.open === 3);

  for (const voice of voices.slice(1)) voice.close();
  expect(await speak(voices[0], 'Hi').ended).toBe('done');
  voices[0].close();
  await until(() => sim.counters.tts.open === 0);
  expect(sim.counters.tts.connections).toBe(3);
});

test('a voice keeps its own format on a connection that another opened', async () => {
  const sim = await simulate();
  const provider = create.tts(sim.configs.tts.cartesia);
  await speak(openVoice(provider), 'Hi').ended;
  const heard = speak(closeAtEnd(provider.open({ format: pcm16(24_000), language: 'fr' })), 'Salut');
  await heard.ended;
  expect(heard.bytes).toBe(byteLengthOf(pcm16(24_000), 5 * STANDARD.speechMsPerCharacter));
  expect(sim.counters.tts.connections).toBe(1);
});

test('a shared connection that has stalled is not used again, though other voices are still open', async () => {
  const sim = await simulate();
  const provider = create.tts(sim.configs.tts.cartesia);
  const [first, second] = [openVoice(provider), openVoice(provider)];
  await speak(first, 'Hi').ended;
  sim.setFault('tts', { kind: 'hung' });
  const stalled = speak(first, 'Hello');
  const askedAt = performance.now();
  await until(() => performance.now() - askedAt > 450);
  stalled.utterance.cancel();
  sim.setFault('tts', undefined);
  expect(await speak(second, 'Hi').ended).toBe('done');
  expect(sim.counters.tts.connections).toBe(2);
});
