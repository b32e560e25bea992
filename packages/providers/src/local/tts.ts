import type { AudioFormat } from '@trunkline/audio';
import type { Utterance, UtteranceListener, Voice } from '@trunkline/conversation';
import type { InferenceClient } from '@trunkline/inference/client';
import { DEFAULT_MODELS } from '@trunkline/inference/models';
import { z } from 'zod';
import { defineProvider } from '../definition.ts';

const MODEL = DEFAULT_MODELS.tts;
/** On the short side, so that a sentence is ready early rather than late. */
const SPOKEN_MS_PER_CHARACTER = 50;

export const localTts = defineProvider({
  stage: 'tts',
  config: z.strictObject({
    provider: z.literal('local'),
    speed: z.number().min(0.5).max(2).default(1).describe("1 is the voice's own pace"),
  }),
  models: () => [MODEL],
  languages: () => ['en'],
  create: ({ speed }, { inference }) => ({
    name: 'local',
    local: true,
    prepare: () => inference.load(MODEL),
    formatFor: (line) => line,
    open: ({ format }) => new LocalVoice(inference, format, speed),
  }),
});

class LocalVoice implements Voice {
  readonly #inference: InferenceClient;
  readonly #format: AudioFormat;
  readonly #speed: number;
  readonly #speaking = new Set<AbortController>();
  /** About when the sentences asked for so far will have been heard. */
  #heardAt = 0;

  constructor(inference: InferenceClient, format: AudioFormat, speed: number) {
    this.#inference = inference;
    this.#format = format;
    this.#speed = speed;
  }

  speak(text: string, listener: UtteranceListener, continues: boolean): Utterance {
    const now = performance.now();
    const neededInMs = continues ? Math.max(0, this.#heardAt - now) : 0;
    this.#heardAt = now + neededInMs + (text.length * SPOKEN_MS_PER_CHARACTER) / this.#speed;
    const controller = new AbortController();
    const { signal } = controller;
    const end = (report: () => void) => {
      this.#speaking.delete(controller);
      if (!signal.aborted) report();
    };
    this.#speaking.add(controller);
    const request = { model: MODEL, text, format: this.#format, speed: this.#speed, neededInMs };
    this.#inference
      .speak(request, (audio) => listener.audio(audio), signal)
      .then(
        () => end(() => listener.done()),
        (error) => end(() => listener.error(error)),
      );
    return { cancel: () => controller.abort() };
  }

  close(): void {
    for (const controller of this.#speaking) controller.abort();
  }
}
