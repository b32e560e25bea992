import { durationMs, TELEPHONE } from '@trunkline/audio';
import type { InferenceClient } from '@trunkline/inference/client';
import { type ModelOf, modelsOf } from '@trunkline/inference/models';
import { amidHiss, recording, spokenPrompts } from '../../test/support/recordings.ts';
import { median, rounded, speak, withEngine } from './engine.ts';
import { wordErrors, words } from './word-errors.ts';

/** Longer speech reaches the model in parts. */
const MAX_PROMPT_MS = 15_000;
const SENTENCES_SPOKEN = 40;

async function score(client: InferenceClient, model: ModelOf<'stt'>, clips: { text: string; audio: Uint8Array }[]) {
  await client.load(model);
  const total = { errors: 0, words: 0, audioMs: 0, workMs: 0, empty: 0 };
  for (const { text, audio } of clips) {
    const startedAt = performance.now();
    const heard = await client.transcribe(model, audio, TELEPHONE);
    total.workMs += performance.now() - startedAt;
    total.audioMs += durationMs(TELEPHONE, audio.length);
    total.errors += wordErrors(words(text), words(heard));
    total.words += words(text).length;
    if (!heard) total.empty++;
  }
  return {
    clips: clips.length,
    words: total.words,
    'word errors %': rounded((100 * total.errors) / total.words, 1),
    'heard as nothing': total.empty,
    'real-time factor': rounded(total.workMs / total.audioMs, 3),
  };
}

/** The voice's word errors are the default STT model's on what it said. */
async function scoreVoice(client: InferenceClient, texts: string[]) {
  await client.load('piper-ljspeech');
  const clips = [];
  const firstAudioMs: number[] = [];
  let audioMs = 0;
  const begunAt = performance.now();
  for (const [index, text] of texts.entries()) {
    const startedAt = performance.now();
    const audio = await speak(client, text, () => {
      firstAudioMs[index] ??= performance.now() - startedAt;
    });
    audioMs += durationMs(TELEPHONE, audio.length);
    clips.push({ text, audio: amidHiss(audio) });
  }
  const speed = {
    'real-time factor': rounded((performance.now() - begunAt) / audioMs, 3),
    'first audio ms': rounded(median(firstAudioMs)),
  };
  return { ...(await score(client, 'moonshine-base', clips)), ...speed };
}

export function measureSpeech(): Promise<object[]> {
  const clips = spokenPrompts()
    .map(({ name, text }) => ({ text, audio: amidHiss(recording(name)) }))
    .filter(({ audio }) => durationMs(TELEPHONE, audio.length) <= MAX_PROMPT_MS);
  const sentences = clips.map(({ text }) => text).filter((text) => words(text).length >= 8);
  return withEngine(async (client) => {
    const rows = [];
    for (const model of modelsOf('stt')) rows.push({ model, ...(await score(client, model, clips)) });
    return [...rows, { model: 'piper-ljspeech', ...(await scoreVoice(client, sentences.slice(0, SENTENCES_SPOKEN))) }];
  });
}
