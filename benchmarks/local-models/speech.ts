import { durationMs, TELEPHONE } from '@trunkline/audio';
import type { InferenceClient } from '@trunkline/inference/client';
import { DEFAULT_MODELS, type ModelOf } from '@trunkline/inference/models';
import { amidHiss, recording, spokenPrompts } from '../../test/support/recordings.ts';
import { rounded, speak, withEngine } from './engine.ts';
import { wordErrors, words } from './word-errors.ts';

const ENGLISH_STT = ['moonshine-base', 'moonshine-tiny'] as const;
/** Longer speech reaches the model in parts. */
const MAX_PROMPT_MS = 15_000;
const SENTENCE_WORDS = 8;
const SENTENCES_SPOKEN = 40;
const SENTENCES_TIMED = 15;

interface Clip {
  readonly text: string;
  readonly audio: Uint8Array;
}

function prompts(): Clip[] {
  return spokenPrompts()
    .map(({ name, text }) => ({ text, audio: amidHiss(recording(name)) }))
    .filter(({ audio }) => durationMs(TELEPHONE, audio.length) <= MAX_PROMPT_MS);
}

function sentences(clips: Clip[], count: number): Clip[] {
  return clips.filter(({ text }) => words(text).length >= SENTENCE_WORDS).slice(0, count);
}

async function score(client: InferenceClient, model: ModelOf<'stt'>, clips: Clip[]) {
  const total = { errors: 0, words: 0, empty: 0 };
  for (const { text, audio } of clips) {
    const heard = await client.transcribe(model, audio, TELEPHONE);
    total.errors += wordErrors(words(text), words(heard));
    total.words += words(text).length;
    if (!heard) total.empty++;
  }
  return {
    clips: clips.length,
    words: total.words,
    'word errors %': rounded((100 * total.errors) / total.words, 1),
    'heard as nothing': total.empty,
  };
}

/** The voice's word errors are the default STT model's on what it said. */
export function measureSpeech(): Promise<object[]> {
  const clips = prompts();
  return withEngine(async (client) => {
    const rows = [];
    for (const model of ENGLISH_STT) rows.push({ model, ...(await score(client, model, clips)) });
    const spoken = [];
    for (const { text } of sentences(clips, SENTENCES_SPOKEN))
      spoken.push({ text, audio: amidHiss(await speak(client, text)) });
    return [...rows, { model: DEFAULT_MODELS.tts, ...(await score(client, DEFAULT_MODELS.stt, spoken)) }];
  });
}

/** Each model's time for a second of the audio that it hears or makes. */
export function measureRealTime(): Promise<object[]> {
  const clips = sentences(prompts(), SENTENCES_TIMED);
  return withEngine(async (client) => {
    const rows = [];
    for (const model of [...ENGLISH_STT, DEFAULT_MODELS.tts]) {
      await client.load(model);
      let audioMs = 0;
      const startedAt = performance.now();
      for (const { text, audio } of clips) {
        if (model === DEFAULT_MODELS.tts) audioMs += durationMs(TELEPHONE, (await speak(client, text)).length);
        else {
          await client.transcribe(model, audio, TELEPHONE);
          audioMs += durationMs(TELEPHONE, audio.length);
        }
      }
      const factor = (performance.now() - startedAt) / audioMs;
      rows.push({ model, 'audio s': rounded(audioMs / 1000), 'real-time factor': rounded(factor, 3) });
    }
    return rows;
  });
}
