import { durationMs, TELEPHONE } from '@trunkline/audio';
import type { InferenceClient } from '@trunkline/inference/client';
import { DEFAULT_MODELS } from '@trunkline/inference/models';
import { english } from '../../packages/conversation/src/languages/english.ts';
import { Chunker } from '../../packages/conversation/src/text/chunker.ts';
import { median, rounded, speak, withEngine } from './engine.ts';
import { INSTRUCTIONS, QUESTIONS } from './small-talk.ts';

async function answer(client: InferenceClient, question: Uint8Array, onText: (text: string) => void): Promise<void> {
  const messages = [
    { role: 'system' as const, content: INSTRUCTIONS },
    { role: 'user' as const, content: await client.transcribe(DEFAULT_MODELS.stt, question, TELEPHONE) },
  ];
  await client.chat({ model: DEFAULT_MODELS.llm, messages, maxTokens: 80 }, onText);
}

async function wholeStages(client: InferenceClient, question: Uint8Array) {
  const startedAt = performance.now();
  let reply = '';
  await answer(client, question, (text) => {
    reply += text;
  });
  const audio = await speak(client, reply);
  return { firstAudioMs: performance.now() - startedAt, replyMs: durationMs(TELEPHONE, audio.length) };
}

async function streamed(client: InferenceClient, question: Uint8Array) {
  const startedAt = performance.now();
  let firstAudioMs = 0;
  const onAudio = () => {
    firstAudioMs ||= performance.now() - startedAt;
  };
  const sentences: Promise<Uint8Array>[] = [];
  const chunker = new Chunker(english, (sentence) => sentences.push(speak(client, sentence, onAudio)));
  await answer(client, question, (text) => chunker.write(text));
  chunker.end();
  return { firstAudioMs, replyMs: durationMs(TELEPHONE, Buffer.concat(await Promise.all(sentences)).length) };
}

/** From the finished utterance to the first audio. Each way has its own process, so neither finds the other's prompts cached. */
export async function measureStreaming(): Promise<object[]> {
  const questions = await withEngine((client) => Promise.all(QUESTIONS.map((text) => speak(client, text))));
  const rows = [];
  for (const pipeline of [wholeStages, streamed]) {
    const turns = await withEngine(async (client) => {
      await client.capacity(Object.values(DEFAULT_MODELS));
      const results = [];
      for (const question of questions) results.push(await pipeline(client, question));
      return results;
    });
    rows.push({
      pipeline: pipeline.name,
      'first audio ms': rounded(median(turns.map(({ firstAudioMs }) => firstAudioMs))),
      'reply ms': rounded(median(turns.map(({ replyMs }) => replyMs))),
    });
  }
  return rows;
}
