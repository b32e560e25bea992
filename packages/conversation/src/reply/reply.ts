import type { Ending, Message, PendingOutput, ToolCall } from '@trunkline/core';
import type { Parts } from '../dialogue/parts.ts';
import type { Sentence } from '../playout/segment.ts';
import type { FixedLine, KeyEntry, Reply, ReplyGenerator } from '../session/context.ts';
import { appendMessage, type ToolRecord } from '../session/history.ts';
import type { CallerTurn } from '../turns/turn-taking.ts';
import { Speech } from './reply-speech.ts';
import { timingsOf } from './timings.ts';

/** About five minutes of speech. A model that writes more is stopped, and what it wrote is spoken. */
const MAX_REPLY_CHARACTERS = 4000;
export const GO_ON = '(The line dropped for a moment. Go on from where you stopped, without repeating yourself.)';
/** One reason for every abort, since making an error costs a stack trace. */
const DROPPED = new DOMException('The reply was dropped', 'AbortError');

interface Waiter {
  readonly ready: () => boolean;
  readonly resolve: (ready: boolean) => void;
}

/** One reply, from its first guess to its last word. */
export class LiveReply implements Reply {
  readonly question: string;
  readonly speech: Speech;
  route = 'none';
  keyEntry: KeyEntry | undefined;
  /** Its author has not finished. */
  writing = true;
  /** What its author rejected with. */
  failure: { readonly error: unknown } | undefined;
  ending: Ending | undefined;
  /** The caller is speaking, and may be about to take the turn back. */
  paused = false;
  /** It is to a question, so saying nothing would be a failure. */
  answering = false;
  readonly #parts: Parts;
  readonly #controller = new AbortController();
  readonly #llm: { startedAt: number; firstTokenAt?: number };
  /** What a guess has done, to be done in earnest if it is confirmed. */
  #held: (() => void)[] | undefined = [];
  #waiters: Waiter[] = [];
  #turn: CallerTurn | undefined;
  #characters = 0;
  /** Its author has had nothing to play, and no tool to wait for, since this time. */
  #idleFrom: number;
  /** When the caller began to expect it. */
  #expectedAt = 0;
  #expectedSilences = 0;

  constructor(parts: Parts, question: string, heardBeforeMove?: string) {
    this.#parts = parts;
    this.question = question;
    this.speech = new Speech(parts, heardBeforeMove);
    this.#idleFrom = parts.host.clock.now();
    this.#llm = { startedAt: this.#idleFrom };
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** When the caller began to wait for what it has yet to say; undefined if they wait for nothing. */
  get owedSince(): number | undefined {
    // Where a transfer calls its target first, the caller stays on this line while that rings.
    if (this.ending?.transferTo !== undefined) return this.#expectedAt;
    const saidGoodbye = this.ending !== undefined && this.speech.started;
    const owed = this.#parts.mouth.queue.length > 0 || (this.writing && this.#expectedSilences === 0 && !saidGoodbye);
    return owed ? this.#expectedAt : undefined;
  }

  run(answer: ReplyGenerator): void {
    (async () => answer(this))().then(
      () => this.#act(() => this.#stopWriting()),
      (error) => {
        if (this.signal.aborted) return;
        this.failure = { error };
      },
    );
  }

  /** The turn is over, and its words are in the history. */
  confirm(turn?: CallerTurn): void {
    const held = this.#held ?? [];
    this.#turn = turn;
    this.#expectedAt = turn?.speechEndedAt ?? turn?.transcribedAt ?? this.#parts.host.clock.now();
    this.answering = turn !== undefined;
    this.#held = undefined;
    this.#parts.mouth.expectsMore = true;
    this.allow(0);
    for (const action of held) this.#act(action);
    this.#wake();
  }

  confirmed(): Promise<boolean> {
    return this.#when(() => !this.paused);
  }

  messages(): Message[] {
    const messages = this.#parts.history.messages('written');
    if (this.#held && this.question) appendMessage(messages, { role: 'user', content: this.question });
    else if (!this.question && messages.at(-1)?.role === 'assistant') messages.push({ role: 'user', content: GO_ON });
    return messages;
  }

  write(text: string): void {
    if (this.#characters > MAX_REPLY_CHARACTERS) return;
    this.#llm.firstTokenAt ??= this.#parts.host.clock.now();
    const piece = text.slice(0, MAX_REPLY_CHARACTERS - this.#characters);
    this.#characters += text.length;
    this.#act(() => this.speech.write(piece));
    if (this.#characters <= MAX_REPLY_CHARACTERS) return;
    this.#act(() => {
      this.#stopWriting();
      this.abort();
    });
  }

  retract(): void {
    this.#characters = 0;
    this.#act(() => this.speech.retract(this.paused));
  }

  say(line: FixedLine): void {
    this.#act(() => this.speech.say(line));
  }

  recordToolCalls(calls: readonly ToolCall[]): ToolRecord[] {
    if (this.#held) throw new Error('A reply must be confirmed before it calls tools');
    return this.signal.aborted ? [] : this.speech.recordToolCalls(calls);
  }

  allow(ms: number): void {
    this.#idleFrom = Math.max(this.#idleFrom, this.#parts.host.clock.now() + ms);
  }

  expectSilence(): () => void {
    this.#expectedSilences++;
    return () => {
      this.#expectedSilences--;
      this.#expectedAt = this.#parts.host.clock.now();
    };
  }

  played(): Promise<boolean> {
    this.#act(() => this.speech.flush());
    return this.#when(() => !this.paused && this.#parts.mouth.queue.length === 0);
  }

  async sendDigits(digits: string): Promise<boolean> {
    if (!(await this.played())) return false;
    this.speech.started = true;
    this.#act(() => this.speech.playDigits(digits));
    return this.played();
  }

  end(ending: Ending): void {
    this.#act(() => {
      this.ending = ending;
    });
  }

  tick(now: number): void {
    if (this.paused || this.#parts.mouth.queue.length > 0) this.#idleFrom = Math.max(this.#idleFrom, now);
    if (!this.signal.aborted) this.speech.tick(now);
    if (this.#waiters.length > 0) this.#wake();
  }

  began(sentence: Sentence): void {
    const { host } = this.#parts;
    this.speech.began(sentence);
    if (!this.#turn) return;
    host.report({
      type: 'turn',
      route: this.route,
      timings: timingsOf(this.#turn, this.#llm, sentence, host.clock.now()),
    });
    this.#turn = undefined;
  }

  /** Its author's rejection, stall or silence. */
  failureAt(now: number): { readonly error: unknown } | undefined {
    const { replyMs } = this.#parts.agent.limits;
    if (this.failure) return this.failure;
    if (this.writing) return now - this.#idleFrom > replyMs ? { error: `No answer within ${replyMs} ms` } : undefined;
    return this.answering && !this.speech.started ? { error: 'The answer held nothing to say' } : undefined;
  }

  /** What another process would have to do to complete it. */
  owed(): PendingOutput {
    const { ending } = this;
    const { heard, started } = this.speech;
    const answer = this.answering && !ending && (this.writing || !started);
    // An unfinished answer of which nothing was heard is better begun again.
    const unheard = answer && !heard ? [] : this.#parts.mouth.queue.filter(({ text }) => text);
    const lines = unheard.map(({ text, script }) => ({ text, interruptible: script.interruptible }));
    return { lines, answer, ...(heard && { heard }), ...(ending && { ending }) };
  }

  /** Stops its author. What is already with the mouth is not touched. */
  abort(): void {
    this.#controller.abort(DROPPED);
    for (const { resolve } of this.#waiters.splice(0)) resolve(false);
  }

  /** Replaces whatever its author had left to write with a last line, or with nothing. */
  finishWith(line?: FixedLine): void {
    this.abort();
    this.failure = undefined;
    this.answering = false;
    this.speech.dropUnfinished();
    if (line) this.speech.say(line);
    this.#stopWriting();
  }

  #stopWriting(): void {
    this.speech.flush();
    this.writing = this.#parts.mouth.expectsMore = false;
  }

  #act(action: () => void): void {
    if (this.signal.aborted) return;
    if (this.#held) this.#held.push(action);
    else action();
  }

  #when(ready: () => boolean): Promise<boolean> {
    if (this.signal.aborted) return Promise.resolve(false);
    if (!this.#held && ready()) return Promise.resolve(true);
    return new Promise((resolve) => this.#waiters.push({ ready, resolve }));
  }

  #wake(): void {
    this.#waiters = this.#waiters.filter(({ ready, resolve }) => {
      if (!ready()) return true;
      resolve(true);
      return false;
    });
  }
}
