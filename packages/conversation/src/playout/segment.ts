import { type AudioFormat, durationMs } from '@trunkline/audio';
import type { TimedWord } from '@trunkline/core';
import { PagedBuffer } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import { languageOf } from '../languages/index.ts';
import { leadingShare, letterCount } from '../text/words.ts';

export interface SentenceOptions {
  readonly text: string;
  /** Whose voice says it. */
  readonly agent: Agent;
  readonly interruptible: boolean;
  readonly cacheable: boolean;
  /** It follows the sentence before it without a break. */
  readonly continues: boolean;
  /** Told what the caller heard of it, once: all of it, or its start if it was cut off. */
  heard(text: string): void;
}

/** One sentence or clause on its way from text to the caller's ear. */
export class Sentence {
  readonly script: SentenceOptions;
  readonly text: string;
  /** The text with its numbers written out, as the voice gets it. */
  readonly spoken: string;
  /** In the line's format. It is kept until heard, so that a paused sentence can be played again. */
  readonly audio = new PagedBuffer();
  words: readonly TimedWord[] = [];
  synthesis: 'waiting' | 'running' | 'done' = 'waiting';
  requestedAt: number | undefined;
  firstAudioAt: number | undefined;
  begun = false;
  sentBytes = 0;
  /** The furthest that it had played at any pause. */
  playedMs = 0;
  /** The mark that follows it on the line, and when the clock says that it ends. */
  mark: string | undefined;
  endsAt = Number.POSITIVE_INFINITY;

  constructor(script: SentenceOptions) {
    this.script = script;
    this.text = script.text;
    this.spoken = languageOf(script.agent.language).spellOut(script.text);
  }

  /** The words that had played when it was last paused. */
  heardText(format: AudioFormat): string {
    const { playedMs } = this;
    const audioMs = durationMs(format, this.audio.end);
    if (playedMs <= 0) return '';
    if (this.synthesis === 'done' && playedMs >= audioMs) return this.text;
    const letters = letterCount(this.spoken);
    if (this.words.length > 0) {
      const heard = this.words.filter(({ startMs, endMs }) => (startMs + endMs) / 2 <= playedMs);
      return leadingShare(this.text, letterCount(heard.map((word) => word.text).join(' ')) / letters);
    }
    const expectedMs = (letters * 1000) / languageOf(this.script.agent.language).lettersPerSecond;
    return leadingShare(this.text, playedMs / (this.synthesis === 'done' ? audioMs : Math.max(audioMs, expectedMs)));
  }

  /** No more of it will be played. */
  retire(heard: string): void {
    this.audio.clear();
    this.script.heard(heard);
  }

  /** Where to go on after a pause at `playedMs`, so that no word is heard in halves. */
  resumePointMs(playedMs: number): number {
    return this.words.findLast(({ startMs }) => startMs <= playedMs)?.startMs ?? Math.max(0, playedMs - 200);
  }
}
