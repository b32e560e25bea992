import type { SessionHost } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import type { AudioInput } from '../input/audio-input.ts';
import { languageOf } from '../languages/index.ts';
import { type Completeness, completenessOf } from './completeness.ts';

const SILENCE_MS = {
  low: { finished: 120, unsure: 400, unfinished: 1000 },
  normal: { finished: 200, unsure: 700, unfinished: 1500 },
  high: { finished: 600, unsure: 1200, unfinished: 2500 },
} as const;

/** The model is surer when it hears a little of the silence too. */
const MODEL_AFTER_MS = 190;

/** Judges whether a turn is complete: by its words and, where they leave doubt, by its sound. */
export class EndOfTurn {
  readonly #host: SessionHost;
  readonly #input: AudioInput;
  #text = '';
  #byWords: Completeness = 'unsure';
  #bySound: Completeness = 'unsure';
  #asking: AbortController | undefined;

  constructor(host: SessionHost, input: AudioInput) {
    this.#host = host;
    this.#input = input;
  }

  get completeness(): Completeness {
    return this.#byWords === 'unsure' ? this.#bySound : this.#byWords;
  }

  /** Judges the words if they are new, and asks the turn model once in a pause if they leave doubt. */
  update(text: string, silentMs: number, agent: Agent): void {
    if (text !== this.#text) {
      this.#text = text;
      // An STT model that is handed each stretch of speech by itself takes every one for a sentence.
      const trustFullStop = this.#input.streamsWords || !agent.turnModel;
      this.#byWords = completenessOf(text, languageOf(agent.language), trustFullStop);
    }
    if (this.#byWords === 'unsure' && !this.#asking && silentMs >= MODEL_AFTER_MS) this.#askModel(agent);
  }

  /** Forgets the turn model's answer, or cancels the request for it, because the pause or the turn is over. */
  reset(): void {
    this.#asking?.abort();
    this.#asking = undefined;
    this.#bySound = 'unsure';
  }

  async #askModel({ turnModel }: Agent): Promise<void> {
    const audio = this.#input.turnAudio();
    if (!turnModel || !audio) return;
    this.#asking = new AbortController();
    const { signal } = this.#asking;
    try {
      const probability = await turnModel.finished(audio, this.#host.line.input, signal);
      if (!signal.aborted) this.#bySound = probability >= 0.5 ? 'finished' : 'unfinished';
    } catch {
      // A model that is busy or gone leaves the doubt as it was, and the timer decides.
    }
  }
}

export function silenceNeededMs(completeness: Completeness, { turnTaking }: Agent): number {
  return turnTaking[`${completeness}SilenceMs`] ?? SILENCE_MS[turnTaking.patience][completeness];
}
