import { byteLengthOf, durationMs } from '@trunkline/audio';
import type { QueueDepths, SessionHost } from '@trunkline/core';
import type { Agent } from '../contracts/agent.ts';
import type { EchoDetector } from '../input/echo.ts';
import { joinText } from '../text/words.ts';
import { BackgroundSound, type SoundLoop } from './background-sound.ts';
import { LinePacer } from './line-pacer.ts';
import type { Segment } from './segment.ts';
import type { Synthesiser, SynthesisListener } from './synthesiser.ts';

/** The next segment is synthesised while one plays. More at once would be paid for and often never heard. */
const MAX_SYNTHESES = 2;
/** With this much audio waiting, further segments wait as text. */
const MAX_WAITING_MS = 6000;
/** A mark that is this late is taken as lost. */
const MARK_GRACE_MS = 1000;
/** With less than this left of a last statement or question, a short word from the caller counts as an answer. */
const NEARLY_DONE_MS = { statement: 400, question: 2000 };
const RECENT_CHARACTERS = 400;

export interface PlayoutListener {
  /** The first audio of a segment has gone to the line. */
  segmentStarted(segment: Segment): void;
  /** A segment has been heard to its end. */
  segmentFinished(): void;
  /** Every TTS provider has failed. */
  ttsFailed(): void;
}

/** Plays a queue of segments in order. It can pause and resume, and finds out how much of each the caller heard. */
export class Playout {
  /** The agent's latest words, by which their echo is recognised in a transcript. */
  recentText = '';
  /** Some audio has gone out since the last `clear`. */
  audible = false;
  readonly pacer: LinePacer;
  readonly #host: SessionHost;
  readonly #synthesiser: Synthesiser;
  readonly #listener: PlayoutListener;
  readonly #synthesis: SynthesisListener = {
    progress: (segment) => {
      segment.firstAudioAt ??= this.#host.clock.now();
      this.pump(this.#host.clock.now());
    },
    failed: ({ message }) => {
      this.#host.report({ type: 'error', source: 'tts', message });
      this.#listener.ttsFailed();
    },
  };
  #queue: Segment[] = [];
  /** A filler plays ahead of the queue, whose first segment may be the one that is late. */
  #filler: Segment | undefined;
  #paused = false;
  #loop: SoundLoop | undefined;

  constructor(host: SessionHost, synthesiser: Synthesiser, echo: EchoDetector, listener: PlayoutListener) {
    this.#host = host;
    this.#synthesiser = synthesiser;
    this.pacer = new LinePacer(host, echo);
    this.#listener = listener;
  }

  /** The segments that have not been heard to their end. */
  get queue(): readonly Segment[] {
    return this.#queue;
  }

  /** When the last audio that was sent ended, or will end. */
  get silentFrom(): number {
    return this.pacer.endsAt;
  }

  /** Everything has been heard, a filler included. */
  get finished(): boolean {
    return this.#queue.length === 0 && !this.#filler;
  }

  get interruptible(): boolean {
    return this.#queue.every(({ interruptible }) => interruptible);
  }

  /** Says whether a "yes" that starts now would be a back-channel, and not an answer. */
  hasMoreToSay(now: number, stillGenerating: boolean): boolean {
    if (!this.audible) return false;
    if (stillGenerating) return true;
    const last = this.#queue.at(-1);
    if (!last) return false;
    const nearlyDoneMs = /[?？؟]$/.test(last.text) ? NEARLY_DONE_MS.question : NEARLY_DONE_MS.statement;
    return (
      last.synthesis !== 'done' || last.sentBytes === 0 || this.#waitingMs() + this.pacer.aheadMs(now) > nearlyDoneMs
    );
  }

  /** Returns the lines that another worker could say again. A model's own speech and tones are left out. */
  unheardLines(): { text: string; interruptible: boolean }[] {
    return this.#queue.flatMap(({ text, interruptible, fromModel }) =>
      text && !fromModel ? { text, interruptible } : [],
    );
  }

  /** Opens the connection to the agent's TTS ahead of the first segment. */
  warm(agent: Agent): void {
    this.#synthesiser.warm(agent);
  }

  useBackground(loop: SoundLoop | undefined): void {
    if (loop !== this.#loop) this.pacer.background = loop && new BackgroundSound(this.#host.line, loop);
    this.#loop = loop;
  }

  /** Synthesises a cacheable segment ahead of its use. */
  cache(segment: Segment): void {
    this.#synthesiser.cache(segment);
  }

  /** How long the line would be silent between a cached segment and one requested with it; undefined if it is not cached. */
  gapAfterCached(segment: Segment): number | undefined {
    return this.#synthesiser.gapAfterCached(segment);
  }

  /** Starts the synthesis of a segment that may be added later. One that is not added must be discarded. */
  prepare(segment: Segment): void {
    segment.requestedAt = this.#host.clock.now();
    this.#synthesiser.start(segment, this.#synthesis);
  }

  discard(segment: Segment): void {
    this.#synthesiser.cancel(this.#synthesis, segment);
    segment.audio.clear();
  }

  add(segment: Segment): void {
    this.#queue.push(segment);
    this.pump(this.#host.clock.now());
  }

  /** Plays finished audio into a silence. The queue follows the filler, and a pause ends the filler for good. */
  playFiller(filler: Segment, now: number): void {
    const first = this.#queue[0];
    if (first) first.playedMs = Math.max(first.playedMs, durationMs(this.#host.line.output, first.sentBytes));
    this.#filler = filler;
    this.#remember(filler);
    this.pump(now);
  }

  tick(now: number, slackMs = 0): void {
    this.pacer.slackMs = slackMs;
    if (!this.finished) this.#tickSpeech(now);
    this.pacer.background?.tick(now);
  }

  #tickSpeech(now: number): void {
    const first = this.#queue[0];
    if (this.#filler && now >= this.#filler.endsAt) this.#endFiller();
    if (first && now > first.endsAt + MARK_GRACE_MS) this.#advance(1);
    else if (this.pacer.hasRoom(now)) this.pump(now);
  }

  /** The gateway has played everything up to this mark. */
  marked(name: string): void {
    this.#advance(this.#queue.findIndex(({ mark }) => mark === name) + 1);
  }

  /** Silences the line at once, and keeps the place from which `resume` goes on. */
  pause(now: number): void {
    if (this.#paused) return;
    this.#paused = true;
    const filling = this.#filler !== undefined;
    if (!filling && !this.#queue[0]?.sentBytes) return;
    this.#endFiller();
    const { output } = this.#host.line;
    const played = this.pacer.playedMs(this.#queue, now);
    const finished = this.#queue.filter(({ endsAt }) => endsAt <= now).length;
    for (const [index, segment] of this.#queue.entries()) {
      if (index < finished) continue;
      const playedMs = played[index] ?? 0;
      segment.playedMs = Math.max(segment.playedMs, playedMs);
      segment.sentBytes = Math.min(segment.sentBytes, byteLengthOf(output, segment.resumePointMs(playedMs)));
      segment.mark = undefined;
      segment.endsAt = Number.POSITIVE_INFINITY;
    }
    if (filling || finished < this.#queue.length) this.pacer.clear(now);
    this.#advance(finished);
  }

  resume(now: number): void {
    this.#paused = false;
    this.pump(now);
  }

  /** Drops every segment that has not been heard to its end. Returns whether there were any. */
  clear(now: number): boolean {
    this.pause(now);
    const unsaid = this.#queue;
    this.#queue = [];
    this.#paused = this.audible = false;
    this.#synthesiser.cancel(this.#synthesis);
    for (const segment of unsaid) segment.finish(segment.heardText(this.#host.line.output));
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

  /** Starts the syntheses that are due, and sends the audio for which the line has room. */
  pump(now: number): void {
    let running = 0;
    for (const segment of this.#queue) {
      if (segment.synthesis === 'waiting') {
        if (running >= MAX_SYNTHESES || (segment !== this.#queue[0] && this.#waitingMs() > MAX_WAITING_MS)) break;
        segment.requestedAt ??= now;
        this.#synthesiser.start(segment, this.#synthesis);
      }
      if (segment.synthesis === 'running') running++;
    }
    if (this.#paused || !this.pacer.send(this.#filler ? [this.#filler, ...this.#queue] : this.#queue, now)) return;
    this.audible = true;
    for (const segment of this.#queue) {
      if (segment.started || segment.sentBytes === 0) continue;
      segment.started = true;
      this.#remember(segment);
      this.#listener.segmentStarted(segment);
    }
  }

  #remember({ text }: Segment): void {
    this.recentText = joinText(this.recentText, text).slice(-RECENT_CHARACTERS);
  }

  #endFiller(): void {
    this.#filler?.audio.clear();
    this.#filler = undefined;
  }

  #advance(count: number): void {
    if (count === 0) return;
    for (const segment of this.#queue.splice(0, count)) segment.finish(segment.text);
    this.#listener.segmentFinished();
  }
}
