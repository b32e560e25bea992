import type { Parts } from '../dialogue/parts.ts';
import { languageOf } from '../languages/index.ts';
import { phrase, sentencesToCache } from '../session/phrases.ts';
import { Sentence } from './segment.ts';
import type { Synthesiser } from './synthesiser.ts';
import { waitingTone } from './waiting-tone.ts';

/** As late as keeps the caller's silence under 3 s, so that few ordinary replies are slow enough to get a filler. */
const DEAD_AIR_MS = 2700;
/** A phrase that is not cached is requested this long into the silence. */
const PREPARE_MS = 1700;
/** A caller who pauses in mid-turn expects no answer yet, so only this much of the silence before a wait counts. */
const MAX_EARLIER_SILENCE_MS = 1500;
/** The phrase would be tiresome every few seconds, so this many tones come between two of them. */
const TONES_BETWEEN_PHRASES = 2;

interface Wait {
  readonly since: number;
  prepared: boolean;
  filled: boolean;
  tones: number;
}

/**
 * Breaks the silence when the agent owes the caller something and the line has been silent for too long, whatever the
 * cause. It plays `phrases.filler`, or a tone. Neither is part of the reply or enters the history.
 */
export class DeadAirWatch {
  readonly #parts: Pick<Parts, 'host' | 'mouth' | 'agent'>;
  readonly #synthesiser: Synthesiser;
  #wait: Wait | undefined;
  /** The phrase in the agent's voice. The call keeps it, since an agent function's own phrase is not cached. */
  #sentences: readonly Sentence[] = [];

  constructor(parts: Pick<Parts, 'host' | 'mouth' | 'agent'>, synthesiser: Synthesiser) {
    this.#parts = parts;
    this.#synthesiser = synthesiser;
  }

  /** The caller has been asked to wait for what is owed now. */
  get filled(): boolean {
    return this.#wait?.filled === true;
  }

  /** `owedSince` is when the caller began to wait, or undefined if nothing is owed. The caller is not talked over. */
  step(now: number, owedSince: number | undefined, callerSpeaking: boolean): void {
    const { host, mouth } = this.#parts;
    if (owedSince === undefined || host.line.held) {
      this.#wait = undefined;
      return;
    }
    this.#wait ??= {
      since: Math.max(owedSince, now - MAX_EARLIER_SILENCE_MS),
      prepared: false,
      filled: false,
      tones: 0,
    };
    const wait = this.#wait;
    const silentMs = now - Math.max(wait.since, mouth.silentFrom);
    if (silentMs < PREPARE_MS || callerSpeaking) return;
    if (!wait.prepared) this.#prepare();
    wait.prepared = true;
    if (silentMs >= DEAD_AIR_MS) this.#fill(wait, now);
  }

  #prepare(): void {
    const { agent, mouth } = this.#parts;
    if (this.#sentences[0]?.script.agent === agent && this.#sentences.every(({ synthesis }) => synthesis !== 'waiting'))
      return;
    // A language without built-in phrases falls back on English ones, and a tone serves its callers better.
    const foreign = languageOf(agent.language).phrases === languageOf('en').phrases && !/^en\b/.test(agent.language);
    this.#sentences = foreign && !agent.phrases.filler ? [] : sentencesToCache(agent, phrase(agent, 'filler'));
    const failed = () => {
      this.#sentences = [];
    };
    for (const sentence of this.#sentences) {
      // Sentences in the queue show that the voice is what keeps the caller waiting.
      if (mouth.queue.length > 0) this.#synthesiser.loadFromCache(sentence);
      else this.#synthesiser.start(sentence, { progress() {}, failed });
    }
  }

  #fill(wait: Wait, now: number): void {
    const { agent, host, mouth } = this.#parts;
    const sentences = this.#sentences.every(({ synthesis }) => synthesis === 'done') ? this.#sentences : [];
    const words = sentences.map(({ text }) => text).join(' ');
    const repeats = mouth.silentFrom > wait.since && mouth.recentText.endsWith(words);
    const text = repeats && wait.tones < TONES_BETWEEN_PHRASES ? '' : words;
    const filler = new Sentence({ text, agent, interruptible: true, cacheable: false, continues: false, heard() {} });
    if (text) for (const { audio } of sentences) filler.audio.append(audio.read());
    else filler.audio.append(waitingTone(host.line.output));
    filler.synthesis = 'done';
    wait.filled = true;
    wait.tones = text ? 0 : wait.tones + 1;
    host.report({ type: 'filler', text, waitedMs: Math.round(now - Math.max(wait.since, mouth.silentFrom)) });
    mouth.fill(filler, now);
  }
}
