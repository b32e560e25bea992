import type { AudioFormat } from '@trunkline/audio';
import { CallerAudio } from './caller-audio.ts';
import { frameClock } from './frame-clock.ts';
import type { CallerEnding, CallerLine, Dialer } from './line.ts';
import { type HeardSpeech, PlayoutBuffer } from './playout-buffer.ts';
import { CallerVoice, type Spoken } from './voice.ts';

export interface HeardReply extends Readonly<HeardSpeech> {
  /** From the caller's last word, or from dialling if there was none, to the reply's first sound. */
  readonly responseMs: number;
  readonly durationMs: number;
  /** The reply came so late that it may begin with a filler, and the pause after a filler is no fault. */
  readonly late: boolean;
  /** 8 kHz μ-law; silence unless the caller records. */
  readonly audio: Uint8Array;
}

export interface CallerOptions {
  /** Keep the audio that is heard. Default: true. */
  readonly record?: boolean;
  /** The caller's number. Default: the dialer's. */
  readonly from?: string | undefined;
}

/** The error of a wait that ended because the time ran out or the call ended. */
export class NotHeard extends Error {}

export async function ifHeard<Heard>(waiting: Promise<Heard>): Promise<Heard | undefined> {
  try {
    return await waiting;
  } catch (error) {
    if (error instanceof NotHeard) return undefined;
    throw error;
  }
}

const WAIT_MS = 15_000;
/** Shortly after this much silence an agent plays an acknowledgement, which is never as long as `ACKNOWLEDGEMENT_MS`. */
const LATE_MS = 1650;
const ACKNOWLEDGEMENT_MS = 2000;
/** Shortly after each silence of this length an agent plays a filler, until it answers. */
const FILLER_MS = 2600;
const AFTER_FILLER_MS = 3200;
/** A longer gap between two frames means that this process stalled. */
const STALL_MS = 100;
/** How long after a stall the playout may still be behind because of it. */
const STALL_LINGERS_MS = 2000;

/** One person on the telephone, in real time. All times are on the clock of `performance.now()`. */
export class Caller {
  readonly dialledMs = performance.now();
  readonly from: string | undefined;
  /** Settles when the media stream first connects, or the call ends without one. */
  readonly answered: Promise<void>;
  readonly ended: Promise<CallerEnding>;
  readonly announcements: string[] = [];
  readonly warnings: string[] = [];
  ending: CallerEnding | undefined;
  connected = false;
  /** Set at once, whereas `ending` waits for the line to close. */
  hungUp = false;
  /** How many times the far end cleared the buffer. */
  clears = 0;
  #connections = 0;
  #tickedMs = this.dialledMs;
  #stall = { lengthMs: 0, endMs: 0 };
  #catchingUp = false;
  #endedMs: number | undefined;
  #leaveClock: (() => void) | undefined;
  readonly #line: CallerLine;
  readonly #voice = new CallerVoice();
  readonly #playout: PlayoutBuffer;
  readonly #waits = new Set<(nowMs: number) => void>();

  constructor(dialer: Dialer, { record = true, from }: CallerOptions = {}) {
    this.from = from;
    const playout = new PlayoutBuffer({ record });
    let answer = () => {};
    let end = (_: CallerEnding) => {};
    this.#playout = playout;
    this.answered = new Promise((resolve) => (answer = resolve));
    this.ended = new Promise((resolve) => (end = resolve));
    this.#line = dialer(
      {
        connected: () => {
          this.connected = true;
          this.#connections++;
          this.#tickedMs = performance.now();
          this.#leaveClock ??= frameClock.join((nowMs) => this.#tick(nowMs));
          answer();
        },
        disconnected: () => {
          this.connected = false;
          // A real gateway would by now have played the audio that this process's stall held up.
          playout.clear(performance.now() + this.#behindMs);
        },
        play: (audio, unreadMs) => playout.play(audio, performance.now(), unreadMs),
        mark: (reached) => playout.mark(reached, performance.now()),
        clear: () => {
          this.clears++;
          playout.clear(performance.now());
        },
        announced: (text) => this.announcements.push(text),
        warned: (message) => this.warnings.push(message),
        ended: (ending) => {
          this.#end(ending);
          answer();
          end(ending);
        },
      },
      from,
    );
  }

  /** Resolves once the call is answered, or has ended without that: see `ending`. */
  static async dial(dialer: Dialer, options?: CallerOptions): Promise<Caller> {
    const caller = new Caller(dialer, options);
    await caller.answered;
    return caller;
  }

  get callId(): string | undefined {
    return this.#line.callId;
  }

  get reconnects(): number {
    return Math.max(0, this.#connections - 1);
  }

  /** When the far end's last sound ends, or ended. */
  get soundUntilMs(): number {
    return this.#playout.soundUntilMs;
  }

  /** All that was heard since dialling, as 8 kHz μ-law. */
  get heard(): Uint8Array {
    return this.#playout.recording(this.dialledMs, this.#endedMs ?? performance.now());
  }

  get #behindMs(): number {
    const nowMs = performance.now();
    if (nowMs - this.#tickedMs > STALL_MS) return this.#connections > 0 ? nowMs - this.#tickedMs : 0;
    return nowMs - this.#stall.endMs < STALL_LINGERS_MS ? this.#stall.lengthMs : 0;
  }

  /** Resolves once the speech is sent or the call ends. Bytes are 8 kHz μ-law unless `format` says otherwise. */
  say(speech: CallerAudio | Uint8Array, format?: AudioFormat): Promise<Spoken> {
    const spoken = this.#voice.say(speech instanceof CallerAudio ? speech : new CallerAudio(speech, format));
    if (this.ending) this.#voice.stop();
    return spoken;
  }

  press(digits: string): void {
    for (const digit of digits) this.#line.press(digit);
  }

  /** Sends one message as it is: a string as text, bytes as binary. */
  sendRaw(message: string | Uint8Array): void {
    this.#line.sendRaw(message);
  }

  /** Writes to the connection with no framing. */
  sendBytes(bytes: Uint8Array): void {
    this.#line.sendBytes(bytes);
  }

  hangUp(): Promise<CallerEnding> {
    this.hungUp = true;
    this.#line.hangUp();
    return this.ended;
  }

  /** Waits for a reply to begin. One that begins while the caller speaks does not count. */
  async waitForSound({ timeoutMs = WAIT_MS } = {}): Promise<Readonly<HeardSpeech>> {
    await this.until(() => this.#playout.speech !== undefined, { timeoutMs, what: 'a reply' });
    return this.#playout.speech as HeardSpeech;
  }

  /** Waits for a reply to begin, play, and be followed by `quietMs` of quiet or the end of the call. */
  async waitForReply({ timeoutMs = WAIT_MS, quietMs = 700, maxMs = 300_000 } = {}): Promise<HeardReply> {
    const speech = await this.waitForSound({ timeoutMs });
    const askedMs = this.#voice.lastWordMs ?? this.dialledMs;
    const late = speech.startMs - askedMs >= LATE_MS;
    const mayBeFiller = () =>
      speech.endMs - speech.startMs < ACKNOWLEDGEMENT_MS ||
      Math.max(speech.startMs - askedMs, speech.longestGapMs) >= FILLER_MS;
    const overAfterMs = () => (late && mayBeFiller() ? Math.max(quietMs, AFTER_FILLER_MS) : quietMs);
    const isOver = (nowMs: number) => this.ending !== undefined || nowMs >= speech.endMs + overAfterMs();
    await this.until(isOver, { timeoutMs: maxMs, what: 'the end of the reply' });
    const playout = this.#playout;
    playout.nextSpeech();
    return {
      ...speech,
      responseMs: speech.startMs - askedMs,
      durationMs: speech.endMs - speech.startMs,
      late,
      get audio() {
        return playout.recording(speech.startMs, speech.endMs);
      },
    };
  }

  /** Checks `condition` at each frame; throws `NotHeard` if the time runs out or the call ends first. */
  until(condition: (nowMs: number) => boolean, { timeoutMs = WAIT_MS, what = 'the condition' } = {}): Promise<void> {
    const deadlineMs = performance.now() + timeoutMs;
    return new Promise((resolve, reject) => {
      const check = (nowMs: number) => {
        if (condition(nowMs)) resolve();
        else if (this.ending) reject(new NotHeard(`The call ended (${describeEnding(this.ending)}) before ${what}.`));
        else if (nowMs > deadlineMs) reject(new NotHeard(`Waited ${timeoutMs} ms for ${what}.`));
        else return;
        this.#waits.delete(check);
      };
      this.#waits.add(check);
      check(performance.now());
    });
  }

  #tick(nowMs: number): void {
    this.#line.send(this.#voice.nextFrame(nowMs));
    if (this.#voice.lastWordMs === nowMs) this.#playout.nextSpeech();
    this.#playout.advance(nowMs);
    if (nowMs - this.#tickedMs > STALL_MS) this.#catchUp();
    this.#tickedMs = nowMs;
    if (!this.#catchingUp) this.#checkWaits(nowMs);
  }

  /** Timers run before sockets are read. What came during a stall must be heard before the line is judged quiet. */
  #catchUp(): void {
    this.#catchingUp = true;
    const wokeMs = performance.now();
    const earlierMs = wokeMs - this.#stall.endMs < STALL_LINGERS_MS ? this.#stall.lengthMs : 0;
    this.#stall = { lengthMs: Math.max(earlierMs, wokeMs - this.#tickedMs), endMs: wokeMs };
    setImmediate(() => {
      this.#catchingUp = false;
      this.#checkWaits(wokeMs);
    });
  }

  #checkWaits(nowMs: number): void {
    for (const check of this.#waits) check(nowMs);
  }

  #end(ending: CallerEnding): void {
    this.ending = ending;
    this.#endedMs = performance.now() + this.#behindMs;
    this.#leaveClock?.();
    this.#voice.stop();
    this.#checkWaits(performance.now());
  }
}

/** The detail may be a bot's own text, and a control character in it must not drive a terminal. */
export function describeEnding({ reason, detail }: CallerEnding): string {
  return detail ? `${reason}: ${detail.replace(/\p{Cc}+/gu, ' ')}` : reason;
}
