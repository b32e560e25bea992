import { byteLengthOf, durationMs } from '@trunkline/audio';
import type { QueueDepths, SessionHost } from '@trunkline/core';
import type { EchoDetector } from '../input/echo.ts';
import { joinText } from '../text/words.ts';
import { Playback } from './pacer.ts';
import type { Sentence } from './segment.ts';
import type { Synthesiser, SynthesisListener } from './synthesiser.ts';

/** The next sentence is made while one plays. More at once would be paid for and often never heard. */
const MAX_SYNTHESES = 2;
/** With this much audio waiting, further sentences wait as text. */
const MAX_WAITING_MS = 6000;
/** A mark that is this late is taken as lost. */
const MARK_GRACE_MS = 1000;
/** With less than this left to say, or of a closing question, the agent has given up the floor. */
const YIELD_MS = { statement: 400, question: 2000 };
const RECENT_CHARACTERS = 400;

export interface MouthListener {
  /** The first audio of a sentence has gone to the line. */
  began(sentence: Sentence): void;
  /** A sentence has been heard to its end. */
  advanced(): void;
  /** No voice is left. */
  failed(): void;
}

/** Speaks sentences in order, can pause and go on, and tells each how much of it the caller heard. */
export class Mouth {
  /** What was said last, to know its echo by. */
  recentText = '';
  /** Some audio has gone out since the last `cut`. */
  audible = false;
  /** More sentences are on their way. */
  expectsMore = false;
  readonly #host: SessionHost;
  readonly #synthesiser: Synthesiser;
  readonly #playback: Playback;
  readonly #listener: MouthListener;
  readonly #synthesis: SynthesisListener = {
    progress: (sentence) => {
      sentence.firstAudioAt ??= this.#host.clock.now();
      this.#pump(this.#host.clock.now());
    },
    failed: ({ message }) => {
      this.#host.report({ type: 'error', source: 'tts', message });
      this.#listener.failed();
    },
  };
  #queue: Sentence[] = [];
  /** Plays ahead of the queue, whose first sentence may be the one that is late. */
  #filler: Sentence | undefined;
  #paused = false;

  constructor(host: SessionHost, synthesiser: Synthesiser, echo: EchoDetector, listener: MouthListener) {
    this.#host = host;
    this.#synthesiser = synthesiser;
    this.#playback = new Playback(host, echo);
    this.#listener = listener;
  }

  /** The sentences that have not been heard to their end. */
  get queue(): readonly Sentence[] {
    return this.#queue;
  }

  /** When the last audio ended, or will. */
  get silentFrom(): number {
    return this.#playback.endsAt;
  }

  /** Everything has been heard, a filler included. */
  get finished(): boolean {
    return this.#queue.length === 0 && !this.#filler;
  }

  get interruptible(): boolean {
    return this.#queue.every(({ script }) => script.interruptible);
  }

  /** Whether a "yes" that starts now would be a sign of attention, and not an answer. */
  holdsFloor(now: number): boolean {
    if (!this.audible) return false;
    if (this.expectsMore) return true;
    const last = this.#queue.at(-1);
    if (!last) return false;
    const yieldMs = /[?？؟]$/.test(last.text) ? YIELD_MS.question : YIELD_MS.statement;
    return (
      last.synthesis !== 'done' || last.sentBytes === 0 || this.#waitingMs() + this.#playback.aheadMs(now) > yieldMs
    );
  }

  add(sentence: Sentence): void {
    this.#queue.push(sentence);
    this.#pump(this.#host.clock.now());
  }

  /** Plays finished audio into a silence. What is queued follows it, and a pause ends it for good. */
  fill(filler: Sentence, now: number): void {
    const first = this.#queue[0];
    if (first) first.playedMs = Math.max(first.playedMs, durationMs(this.#host.line.output, first.sentBytes));
    this.#filler = filler;
    this.#remember(filler);
    this.#pump(now);
  }

  tick(now: number): void {
    if (this.finished) return;
    const first = this.#queue[0];
    if (this.#filler && now >= this.#filler.endsAt) this.#endFiller();
    if (first && now > first.endsAt + MARK_GRACE_MS) this.#advance(1);
    else if (this.#playback.hasRoom(now)) this.#pump(now);
  }

  marked(name: string): void {
    this.#advance(this.#queue.findIndex(({ mark }) => mark === name) + 1);
  }

  /** Falls silent at once, keeping the place. */
  pause(now: number): void {
    if (this.#paused) return;
    this.#paused = true;
    const filling = this.#filler !== undefined;
    if (!filling && !this.#queue[0]?.sentBytes) return;
    this.#endFiller();
    const { output } = this.#host.line;
    const played = this.#playback.playedMs(this.#queue, now);
    const finished = this.#queue.filter(({ endsAt }) => endsAt <= now).length;
    for (const [index, sentence] of this.#queue.entries()) {
      if (index < finished) continue;
      const playedMs = played[index] ?? 0;
      sentence.playedMs = Math.max(sentence.playedMs, playedMs);
      sentence.sentBytes = Math.min(sentence.sentBytes, byteLengthOf(output, sentence.resumePointMs(playedMs)));
      sentence.mark = undefined;
      sentence.endsAt = Number.POSITIVE_INFINITY;
    }
    if (filling || finished < this.#queue.length) this.#playback.clear(now);
    this.#advance(finished);
  }

  resume(now: number): void {
    this.#paused = false;
    this.#pump(now);
  }

  /** Drops all that is unsaid. Returns whether there was any. */
  cut(now: number): boolean {
    this.pause(now);
    const unsaid = this.#queue;
    this.#queue = [];
    this.#paused = this.audible = this.expectsMore = false;
    this.#synthesiser.cancel(this.#synthesis);
    for (const sentence of unsaid) sentence.retire(sentence.heardText(this.#host.line.output));
    return unsaid.length > 0;
  }

  addQueueDepths(total: QueueDepths): void {
    total.sentences += this.#queue.length;
    total.playbackMs += this.#waitingMs();
  }

  #waitingMs(): number {
    let bytes = 0;
    for (const { audio, sentBytes } of this.#queue) bytes += audio.end - sentBytes;
    return durationMs(this.#host.line.output, bytes);
  }

  #pump(now: number): void {
    let running = 0;
    for (const sentence of this.#queue) {
      if (sentence.synthesis === 'waiting') {
        if (running >= MAX_SYNTHESES || (sentence !== this.#queue[0] && this.#waitingMs() > MAX_WAITING_MS)) break;
        sentence.requestedAt ??= now;
        this.#synthesiser.start(sentence, this.#synthesis);
      }
      if (sentence.synthesis === 'running') running++;
    }
    if (this.#paused || !this.#playback.send(this.#filler ? [this.#filler, ...this.#queue] : this.#queue, now)) return;
    this.audible = true;
    for (const sentence of this.#queue) {
      if (sentence.begun || sentence.sentBytes === 0) continue;
      sentence.begun = true;
      this.#remember(sentence);
      this.#listener.began(sentence);
    }
  }

  #remember({ text }: Sentence): void {
    this.recentText = joinText(this.recentText, text).slice(-RECENT_CHARACTERS);
  }

  #endFiller(): void {
    this.#filler?.audio.clear();
    this.#filler = undefined;
  }

  #advance(count: number): void {
    if (count === 0) return;
    for (const sentence of this.#queue.splice(0, count)) sentence.retire(sentence.text);
    this.#listener.advanced();
  }
}
