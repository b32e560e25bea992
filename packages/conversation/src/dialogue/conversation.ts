import type { Ending, JsonObject, Message, PendingOutput, QueueDepths, Transcript } from '@trunkline/core';
import { Dialogue } from '../cascade/cascade-responder.ts';
import { Thinker } from '../cascade/reply-generator.ts';
import type { Agent } from '../contracts/agent.ts';
import type { AudioInputListener } from '../input/audio-input.ts';
import { fillLine } from '../llm/prompt.ts';
import { DeadAirWatch } from '../playout/dead-air.ts';
import { Mouth } from '../playout/playout.ts';
import { Synthesiser } from '../playout/synthesiser.ts';
import type { CallContext } from '../session/context.ts';
import { History } from '../session/history.ts';
import { lastResort, partingLine, phrase, sentencesToCache } from '../session/phrases.ts';
import { TurnTaking } from '../turns/turn-taking.ts';
import type { Parts } from './parts.ts';
import { deskFor, type Surroundings } from './surroundings.ts';

/** Wires the parts of a call together, once its agent is known, and steps the state machine after each event. */
export class Conversation implements AudioInputListener {
  readonly #around: Surroundings;
  readonly #parts: Parts;
  readonly #synthesiser: Synthesiser;
  readonly #turns: TurnTaking;
  readonly #dialogue: Dialogue;
  readonly #thinker: Thinker;
  #changed = false;
  #failed: 'stt' | 'tts' | undefined;
  #phrasesCached = false;
  #closed = false;

  constructor(around: Surroundings, agent: Agent) {
    const { host, ear, meter } = around;
    const changed = () => {
      this.#changed = true;
    };
    this.#around = around;
    this.#synthesiser = new Synthesiser(host, meter);
    const mouth = new Mouth(host, this.#synthesiser, ear.echo, {
      began: (sentence) => this.#dialogue.reply?.began(sentence),
      advanced: changed,
      failed: () => {
        this.#failed = 'tts';
      },
    });
    this.#parts = { host, mouth, agent, hooks: around.hooks, history: new History(around.resume?.history) };
    this.#turns = new TurnTaking(host, ear, mouth);
    this.#dialogue = new Dialogue(this.#parts, this.#turns, ear, new DeadAirWatch(this.#parts, this.#synthesiser), {
      answer: (reply) => this.#thinker.answer(reply),
      changed,
      replied: (route) => {
        ear.meter();
        meter.report(route);
      },
      ended: (ending) => around.ended(ending),
    });
    this.#thinker = new Thinker(this.#context());
  }

  get agent(): Agent {
    return this.#parts.agent;
  }

  get ending(): boolean {
    return this.#dialogue.state === 'ending';
  }

  get confidential(): boolean {
    return this.#thinker.confidential;
  }

  get quiet(): boolean {
    const now = this.#around.host.clock.now();
    return this.#dialogue.idle && !this.#thinker.busy && !this.#turns.words.text && !this.#turns.pending(now);
  }

  /** Greets a new caller, or goes on with what was owed before a move. */
  open(owed: PendingOutput): void {
    const { agent } = this;
    const now = this.#around.host.clock.now();
    this.#use(agent);
    if (owed.words) this.#turns.restore(owed.words, owed.silentMs ?? 0, now);
    if (owed.start) this.#thinker.started();
    this.#dialogue.restore(
      owed.start && agent.greeting
        ? { lines: [fillLine(agent, this.#around.call, agent.greeting)], answer: false }
        : owed,
      now,
    );
    this.#changed = true;
    this.step(now);
  }

  tick(now: number): void {
    this.#around.ear.tick(now);
    this.#synthesiser.tick(now);
    this.#parts.mouth.tick(now);
    if (!this.#phrasesCached && this.#dialogue.state !== 'thinking' && !this.ending) this.#cachePhrases();
    this.step(now);
  }

  step(now = this.#around.host.clock.now()): void {
    if (this.#failed && !this.#closed) this.#giveUp(now);
    if (!this.#closed) this.#dialogue.step(now);
    if (!this.#changed || this.#closed) return;
    this.#changed = false;
    void this.#around.checkpoint();
  }

  transcript(transcript: Transcript): void {
    const { host } = this.#around;
    const before = this.#turns.words.text;
    this.#turns.transcript(
      { ...transcript, text: this.#parts.hooks.transcript(transcript.text) },
      this.agent,
      host.clock.now(),
    );
    const { text } = this.#turns.words;
    if (text !== before && (this.#turns.claimed || !text))
      host.line.caption?.({ speaker: 'caller', text, final: false });
    this.step();
  }

  voiceChanged(began: boolean): void {
    if (began) this.agent.llm.warm?.();
    this.#turns.voiceChanged(this.#around.host.clock.now());
    this.step();
  }

  replaying(): void {
    this.#turns.words.restart();
  }

  failed(): void {
    this.#failed ??= 'stt';
  }

  pressed(digit: string): void {
    if (this.ending) return;
    this.#dialogue.silence.callerActed(this.#around.host.clock.now());
    this.#thinker.pressed(digit);
  }

  marked(name: string): void {
    this.#parts.mouth.marked(name);
    this.step();
  }

  say(text: string): void {
    this.#dialogue.request({ question: '', answer: async (reply) => reply.say({ text, interruptible: false }) });
  }

  /** Says the parting line for a reason that has one. A goodbye that is already under way is left to finish. */
  part(ending: Ending): void {
    const line = partingLine(this.agent, ending);
    if (!line) this.#around.ended(ending);
    else if (!this.ending) this.#dialogue.close(ending, line, this.#around.host.clock.now());
  }

  /** With `moving`, the audio behind the interim words goes along, so the words themselves need not. */
  describe(moving: boolean): { history: Message[]; owed: PendingOutput; memory: JsonObject } {
    const { history, agent } = this.#parts;
    const { claimed, words: turn } = this.#turns;
    const words = claimed ? (moving ? turn.finals : turn.text) : '';
    history.trim(agent.limits.contextCharacters);
    const messages = history.messages('heard');
    // A question whose reply was stopped by those interim words must not depend on their being heard again.
    const answer = claimed && !words && messages.at(-1)?.role === 'user';
    const silentMs = words && !moving ? this.#turns.silentMs(this.#around.host.clock.now()) : undefined;
    const owed = {
      ...(this.#dialogue.reply?.owed() ?? { lines: [], answer }),
      ...(words && { words }),
      ...(silentMs !== undefined && { silentMs: Math.round(silentMs) }),
    };
    return { history: messages, owed, memory: this.#thinker.memory() };
  }

  /** Silences the line, so that what counts as heard stays true while the call moves. */
  hush(): void {
    this.#parts.mouth.pause(this.#around.host.clock.now());
  }

  /** Frees everything. Without an ending, the call goes on elsewhere. */
  close(ending?: Ending): void {
    this.#closed = true;
    if (ending) {
      this.#dialogue.dropReply(this.#around.host.clock.now());
      if (this.#turns.claimed) this.#around.host.report({ type: 'caller_said', text: this.#turns.words.text });
    } else this.#dialogue.abandon();
    this.#turns.close();
    this.#synthesiser.close();
    this.#thinker.close(ending);
    if (ending) this.#parts.hooks.end(ending, () => this.#parts.history.messages('heard'));
  }

  addQueueDepths(total: QueueDepths): void {
    this.#parts.mouth.addQueueDepths(total);
  }

  #use(agent: Agent): void {
    this.#parts.agent = agent;
    this.#parts.hooks.use(agent);
    this.#phrasesCached = false;
    this.#synthesiser.warm(agent);
    agent.llm.warm?.();
    this.#around.ear.use(agent);
  }

  /** The apology and the filler for a dead voice have to be made while the voice lives. */
  #cachePhrases(): void {
    // A local voice makes one thing at a time, and the rest of the greeting would wait for this.
    if (this.agent.tts.local && this.#parts.mouth.queue.some(({ synthesis }) => synthesis !== 'done')) return;
    this.#phrasesCached = true;
    const { line } = lastResort(this.agent, this.#around.host.line.canTransfer);
    // A local voice has no rate limit and no network to lose, so its filler is made when it is first needed.
    const lines = this.agent.tts.local ? [line] : [phrase(this.agent, 'filler'), line];
    for (const sentence of lines.flatMap((one) => sentencesToCache(this.agent, one))) this.#synthesiser.cache(sentence);
  }

  #giveUp(now: number): void {
    const stage = this.#failed;
    const ending = this.#dialogue.reply?.ending;
    this.#failed = undefined;
    if (this.#around.host.handBack?.()) return;
    if (!ending) this.#dialogue.giveUp(now);
    else if (stage === 'tts') this.#around.ended(ending);
  }

  #context(): CallContext {
    return deskFor(this.#around, this.#parts, {
      switchAgent: async (name, admit) => {
        const agent = await this.#around.resolveAgent(name, admit);
        if (this.#closed) return;
        this.#use(agent);
        this.#changed = true;
      },
      respond: (question, answer) => this.#dialogue.request({ question, answer }),
    });
  }
}
