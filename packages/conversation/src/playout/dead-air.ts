import type { SessionHost } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import { languageOf } from '../languages/index.ts';
import { phrase, segmentsOf } from '../session/phrases.ts';
import type { Playout } from './playout.ts';
import { Segment } from './segment.ts';
import type { Synthesiser } from './synthesiser.ts';
import { waitingTone } from './waiting-tone.ts';

/** This keeps the caller's silence under 3 s, and is late enough that few ordinary replies get a filler. */
const DEAD_AIR_MS = 2700;
/** A phrase that is not cached is requested this long into the silence. */
const PREPARE_MS = 1700;
/** A caller who pauses in mid-turn expects no answer yet, so only this much of the silence before a wait counts. */
const MAX_EARLIER_SILENCE_MS = 1500;
/** The phrase would be tiresome every few seconds, so this many tones come between two of them. */
const TONES_BETWEEN_PHRASES = 2;

/** One stretch of time in which the caller waits for the agent. */
export interface Wait {
  readonly since: number;
  prepared: boolean;
  filled: boolean;
  tones: number;
}

export function startWait(since: number, now: number): Wait {
  return { since: Math.max(since, now - MAX_EARLIER_SILENCE_MS), prepared: false, filled: false, tones: 0 };
}

/**
 * Plays `phrases.filler`, or a tone, when a waiting caller has heard nothing for too long, whatever the cause.
 * Neither is part of the reply or enters the history.
 */
export class DeadAirFiller {
  readonly #host: SessionHost;
  readonly #playout: Playout;
  readonly #synthesiser: Synthesiser;
  /** The phrase in the agent's voice. The call keeps it, since an agent function's own phrase is not cached. */
  #segments: readonly Segment[] = [];

  constructor(host: SessionHost, playout: Playout, synthesiser: Synthesiser) {
    this.#host = host;
    this.#playout = playout;
    this.#synthesiser = synthesiser;
  }

  step(wait: Wait, agent: Agent, now: number): void {
    const silentMs = now - Math.max(wait.since, this.#playout.silentFrom);
    if (silentMs < PREPARE_MS) return;
    if (!wait.prepared) this.#prepare(agent);
    wait.prepared = true;
    if (silentMs < DEAD_AIR_MS) return;
    const filler = this.#nextFiller(wait, agent);
    wait.filled = true;
    wait.tones = filler.text ? 0 : wait.tones + 1;
    this.#host.report({ type: 'filler', text: filler.text, waitedMs: Math.round(silentMs) });
    this.#playout.playFiller(filler, now);
  }

  #prepare(agent: Agent): void {
    if (this.#segments[0]?.agent === agent && this.#segments.every(({ synthesis }) => synthesis !== 'waiting')) return;
    // A language without built-in phrases falls back on English ones, and a tone serves its callers better.
    const foreign = languageOf(agent.language).phrases === languageOf('en').phrases && !/^en\b/.test(agent.language);
    this.#segments = foreign && !agent.phrases.filler ? [] : segmentsOf(agent, phrase(agent, 'filler'));
    const failed = () => {
      this.#segments = [];
    };
    for (const segment of this.#segments) {
      // Queued segments show that TTS is what keeps the caller waiting, so another request to it would not help.
      if (this.#playout.queue.length > 0) this.#synthesiser.loadFromCache(segment);
      else this.#synthesiser.start(segment, { progress() {}, failed });
    }
  }

  #nextFiller(wait: Wait, agent: Agent): Segment {
    const segments = this.#segments.every(({ synthesis }) => synthesis === 'done') ? this.#segments : [];
    const text = segments.map((segment) => segment.text).join(' ');
    const repeats = this.#playout.silentFrom > wait.since && this.#playout.recentText.endsWith(text);
    if (!text || (repeats && wait.tones < TONES_BETWEEN_PHRASES))
      return Segment.ofAudio({ text: '', agent }, waitingTone(this.#host.line.output));
    return Segment.ofAudio({ text, agent }, ...segments.map(({ audio }) => audio.read()));
  }
}
