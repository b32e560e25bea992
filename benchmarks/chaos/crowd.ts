import { setTimeout as sleep } from 'node:timers/promises';
import { type Caller, NotHeard, STANDARD_REPLY_MS, STANDARD_SPEECH_MS, STANDARD_TURN_MS } from '@trunkline/simulator';
import { standardSpeech } from '../support/contender.ts';

const PAUSE_MS = 500;
const WORD_MS = 200;
const REPLY_WAIT_MS = 8000;
export const WORDS_A_QUESTION = STANDARD_SPEECH_MS / WORD_MS;

/**
 * The standard call's providers, made to tell tales: a transcript has a word for each 200 ms of
 * speech that arrived, and a reply says how many answers the model found in its history.
 */
export const tellingScript = {
  handshakeDelayMs: 150,
  transcript: ({ speechMs }) =>
    `${Array(Math.max(1, Math.round(speechMs / WORD_MS)))
      .fill('table')
      .join(' ')}.`,
  reply({ messages }) {
    const answers = messages.filter(({ role }) => role === 'assistant').length;
    return `This is my answer number ${String(answers).padStart(3, '0')}. A table is booked at seven. Will that suit you now?`;
  },
};

export interface Turn {
  fromMs: number;
  toMs: number;
  responseMs: number;
  longestGapMs: number;
  /** The wait for the agent's first sound, even if no whole answer followed. */
  firstSoundMs: number;
}

/** Talks until the call ends. A reply that stops short is waited for, however long the gap. */
class Member {
  readonly turns: Turn[] = [];
  unanswered = 0;
  readonly done: Promise<void>;
  #firstSoundMs = 0;

  constructor(
    readonly caller: Caller,
    speech,
  ) {
    this.done = this.#talk(speech);
  }

  async #talk(speech) {
    while (!this.caller.ending) {
      const { startMs } = await this.caller.say(speech);
      try {
        const reply = await this.#listen();
        this.turns.push({ fromMs: startMs, ...reply, toMs: performance.now(), firstSoundMs: this.#firstSoundMs });
      } catch (error) {
        if (!(error instanceof NotHeard)) throw error;
        if (this.caller.ending) return;
        this.unanswered++;
        const reply = { responseMs: REPLY_WAIT_MS, longestGapMs: 0 };
        this.turns.push({ fromMs: startMs, ...reply, toMs: performance.now(), firstSoundMs: this.#firstSoundMs });
      }
    }
  }

  async #listen() {
    const next = () => this.caller.waitForReply({ quietMs: PAUSE_MS, timeoutMs: REPLY_WAIT_MS });
    this.#firstSoundMs = REPLY_WAIT_MS;
    let part = await next();
    this.#firstSoundMs = part.responseMs;
    let { responseMs, longestGapMs, durationMs: heardMs } = part;
    while (heardMs < 0.95 * STANDARD_REPLY_MS) {
      const { endMs } = part;
      part = await next();
      longestGapMs = Math.max(longestGapMs, part.longestGapMs, part.startMs - endMs);
      heardMs += part.durationMs;
    }
    return { responseMs, longestGapMs };
  }
}

/** Callers at every stage of a turn, a quarter of them splitting frames across TCP writes. */
export class Crowd {
  readonly members: Member[] = [];
  refused = 0;
  readonly #speech = standardSpeech();
  readonly #target;
  #dialled = 0;

  constructor(target) {
    this.#target = target;
  }

  async join(calls: number, withinMs = STANDARD_TURN_MS) {
    const dials = Array.from({ length: calls }, async () => {
      await sleep(Math.random() * withinMs);
      const caller = await this.#target.dial({ record: false, splitFrames: this.#dialled++ % 4 === 0 });
      if (caller.ending) this.refused++;
      else this.members.push(new Member(caller, this.#speech));
    });
    await Promise.all(dials);
  }

  get dropped() {
    return this.members.filter(({ caller }) => caller.ending && caller.ending.reason !== 'caller_hung_up').length;
  }

  get unanswered() {
    return this.members.reduce((sum, member) => sum + member.unanswered, 0);
  }

  withIds(ids: string[]) {
    return this.members.filter(({ caller }) => ids.includes(caller.callId));
  }

  async close() {
    await Promise.all(this.members.map(({ caller, done }) => caller.hangUp().then(() => done)));
  }
}
