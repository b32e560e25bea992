import { durationMs, silence } from '@trunkline/audio';
import type { Ending, JsonObject, Message, PendingOutput, QueueDepths, StsProvider } from '@trunkline/core';
import { messageOf, withDeadline } from '@trunkline/core';
import { GIVE_UP_KEYING_MS } from '../cascade/keypad-speech.ts';
import type { Agent } from '../contracts/agent.ts';
import type { Surroundings } from '../dialogue/surroundings.ts';
import { fillLine } from '../llm/prompt.ts';
import { DeadAirWatch } from '../playout/dead-air.ts';
import { Mouth } from '../playout/playout.ts';
import { Synthesiser } from '../playout/synthesiser.ts';
import { Microphone } from '../relay/microphone.ts';
import { ModelSide } from '../relay/model-side.ts';
import type { LiveReply } from '../reply/reply.ts';
import type { FixedLine } from '../session/context.ts';
import { History } from '../session/history.ts';
import { lastResort, partingLine, phrase, sentencesToCache } from '../session/phrases.ts';
import { Floor } from './output.ts';

/** How long the connection waits for the start hook, whose `call.state` the instructions may hold, and for MCP. */
const PREPARE_MS = 5000;

/** A call whose audio goes to a speech-to-speech model and back. The agent's `tts` says only what the model cannot. */
export class Relay {
  readonly agent: Agent;
  readonly #around: Surroundings;
  readonly #provider: StsProvider;
  readonly #microphone: Microphone;
  readonly #synthesiser: Synthesiser;
  readonly #floor: Floor;
  readonly #model: ModelSide;
  readonly #deadAir: DeadAirWatch;
  /** What was owed when the line was silenced for a move. */
  #owedAtMove: PendingOutput | undefined;
  #prepared = false;
  #changed = true;
  #voiceFailed = false;
  #closed = false;

  constructor(around: Surroundings, agent: Agent, provider: StsProvider) {
    const { host, meter, hooks, resume } = around;
    const history = new History(resume?.history);
    this.agent = agent;
    this.#around = around;
    this.#provider = provider;
    this.#microphone = new Microphone(host, agent, ({ message }) => {
      host.report({ type: 'error', source: 'sts', message });
      this.#giveUp();
    });
    this.#synthesiser = new Synthesiser(host, meter);
    const mouth = new Mouth(host, this.#synthesiser, this.#microphone.echo, {
      began: (sentence) => this.#floor.reply?.began(sentence),
      advanced: () => this.#change(),
      failed: () => {
        this.#voiceFailed = true;
      },
    });
    this.#floor = new Floor({ host, mouth, agent, hooks, history }, (route) => {
      this.#model.backend.meter();
      meter.report(route);
      this.#change();
    });
    this.#deadAir = new DeadAirWatch(this.#floor.parts, this.#synthesiser);
    this.#model = new ModelSide(
      around,
      provider,
      { floor: this.#floor, microphone: this.#microphone },
      { changed: () => this.#change(), late: () => this.#excuse(), gaveUp: () => this.#giveUp() },
    );
  }

  get ending(): boolean {
    return this.#floor.reply?.ending !== undefined;
  }

  get confidential(): boolean {
    return this.#model.tools.equipment.keypad.confidential;
  }

  get quiet(): boolean {
    const busy = this.#floor.reply ?? this.#model.busy;
    return !busy && !this.#microphone.isLoud(this.#around.host.clock.now());
  }

  /** All that the caller has said so far has been transcribed. */
  get transcribed(): boolean {
    return !this.#model.manner?.busy && !this.#microphone.isLoud(this.#around.host.clock.now());
  }

  /** Greets a new caller, or goes on with what was owed before a move. */
  open({ start, lines, answer, ending }: PendingOutput): void {
    const { agent } = this;
    const { call, hooks, host } = this.#around;
    // The person whom a warm transfer rings only listens, and presses a key.
    const briefing = call.briefing !== undefined;
    const starting = start ? hooks.start() : undefined;
    const greeting = start && agent.greeting ? fillLine(agent, call, agent.greeting) : undefined;
    if (ending) {
      this.#end(ending, lines);
      return;
    }
    for (const line of lines) this.#floor.say(line);
    if (answer && !this.#provider.fullDuplex) this.#model.due = {};
    if (greeting && (briefing || this.#provider.fullDuplex || greeting.interruptible === false))
      this.#floor.say(greeting);
    else if (greeting) this.#model.due = { line: greeting.text };
    if (briefing) return;
    const late = () => new Error(`The start hook or an MCP server took over ${PREPARE_MS} ms, so the call went on`);
    withDeadline(host.clock, PREPARE_MS, late, () => Promise.all([starting, this.#model.tools.list()]))
      .catch((error) => this.#closed || host.report({ type: 'error', source: 'agent', message: messageOf(error) }))
      .then(() => this.#connect());
  }

  hear(audio: Uint8Array): void {
    const { input } = this.#around.host.line;
    // A model that heard the caller now would break off, or answer over a line that must be heard.
    this.#microphone.hear(this.#floor.guarded ? silence(input, durationMs(input, audio.length)) : audio);
  }

  unheard(): Uint8Array {
    return this.#microphone.unheard();
  }

  tick(now: number): void {
    this.#microphone.tick(now);
    this.#synthesiser.tick(now);
    this.#floor.parts.mouth.tick(now);
    this.#model.manner?.tick?.(now);
    // A new connection waits for running tools, so that its history has their results.
    if (this.#prepared && !this.#model.tools.busy)
      this.#model.backend.tick(now, this.#model.manner?.expecting() ?? false);
    this.step(now);
  }

  step(now = this.#around.host.clock.now()): void {
    if (this.#closed) return;
    const { reply } = this.#floor;
    if (reply) this.#watchReply(reply, now);
    else if (this.quiet) this.#watchSilence(now);
    if (this.#closed) return;
    this.#microphone.withhold(this.#keying(now));
    this.#deadAir.step(now, this.#owedSince(now), this.#microphone.voice.speaking);
    if (!this.#changed) return;
    this.#changed = false;
    void this.#around.checkpoint();
  }

  pressed(digit: string): void {
    this.#floor.silence.callerActed(this.#around.host.clock.now());
    if (this.#model.tools.equipment.keypad.take(digit)) this.#microphone.discard();
  }

  marked(name: string): void {
    this.#floor.parts.mouth.marked(name);
    this.step();
  }

  say(text: string): void {
    if (this.ending) return;
    this.#floor.say({ text, interruptible: false });
    this.#model.backend.link?.add?.({ role: 'assistant', content: text });
  }

  /** Says the parting line for a reason that has one. A goodbye that is already under way is left to finish. */
  part(ending: Ending): void {
    const line = partingLine(this.agent, ending);
    if (!line) this.#around.ended(ending);
    else if (!this.ending) this.#end(ending, [line]);
  }

  describe(): { history: Message[]; owed: PendingOutput; memory: JsonObject } {
    const { history } = this.#floor.parts;
    history.trim(this.agent.limits.contextCharacters);
    return {
      history: history.messages('heard'),
      owed: this.#owedAtMove ?? this.#owed(),
      memory: this.#model.tools.equipment.memory(),
    };
  }

  hush(): void {
    this.#owedAtMove = this.#owed();
    this.#floor.drop();
  }

  /** Frees everything, the model's seat first. Without an ending, the call goes on elsewhere. */
  close(ending?: Ending): void {
    const { history, hooks } = this.#floor.parts;
    this.#closed = true;
    this.#model.close();
    this.#microphone.close();
    this.#synthesiser.close();
    this.#model.tools.equipment.close(ending !== undefined);
    if (ending) hooks.end(ending, () => history.messages('heard'));
  }

  addQueueDepths(total: QueueDepths): void {
    this.#floor.parts.mouth.addQueueDepths(total);
  }

  #change(): void {
    this.#changed = true;
  }

  #connect(): void {
    if (this.#closed) return;
    const { agent } = this;
    const { clock, line } = this.#around.host;
    this.#prepared = true;
    this.#change();
    this.#model.backend.tick(clock.now(), false);
    for (const last of [phrase(agent, 'filler'), lastResort(agent, line.canTransfer).line])
      for (const sentence of sentencesToCache(agent, last)) this.#synthesiser.cache(sentence);
  }

  /** When the caller began to wait for the agent; undefined if they wait for nothing. */
  #owedSince(now: number): number | undefined {
    const { reply } = this.#floor;
    const { unanswered, voice } = this.#microphone;
    if (reply) return reply.owedSince;
    if (unanswered && !voice.speaking && this.#model.backend.stalled) return voice.endedAt;
    return this.#model.due ? now : undefined;
  }

  /** The caller is in the middle of an entry, which the model would break off if it heard them mutter. */
  #keying(now: number): boolean {
    const entry = this.#floor.reply?.keyEntry;
    if (!entry?.open || entry.lastKeyAt === undefined) return false;
    const { unanswered, voice } = this.#microphone;
    return !unanswered || now - voice.endedAt < GIVE_UP_KEYING_MS;
  }

  #excuse(): void {
    if (!this.#floor.reply && !this.#deadAir.filled) this.#floor.say(phrase(this.agent, 'filler'));
  }

  #watchReply(reply: LiveReply, now: number): void {
    const { mouth } = this.#floor.parts;
    reply.tick(now);
    const stalled = reply.writing && !this.#model.tools.busy && reply.failureAt(now) !== undefined;
    const over = !reply.writing && mouth.finished;
    if (reply.ending && (over || stalled || this.#voiceFailed)) this.#around.ended(reply.ending);
    else if (stalled) this.#model.backend.drop(`no answer within ${this.agent.limits.replyMs} ms`, 0);
    else if (this.#voiceFailed && this.#model.manner) this.#model.manner.flush();
    else if (over || this.#voiceFailed) this.#floor.drop();
    this.#voiceFailed = false;
  }

  #watchSilence(now: number): void {
    const { agent } = this;
    const { silence: watch } = this.#floor;
    if (this.#around.host.line.held) watch.callerActed(now);
    const due = watch.due(agent, now);
    if (due === 'limit') this.part({ reason: 'silence_limit' });
    else if (due && this.#model.backend.link?.respond) this.#model.ask(phrase(agent, 'idle').text);
    else if (due) this.#floor.say(phrase(agent, 'idle'));
  }

  #giveUp(): void {
    if (this.#around.host.handBack?.()) return;
    const { line, ending } = lastResort(this.agent, this.#around.host.line.canTransfer);
    const agreed = this.#floor.reply?.ending;
    this.#end(agreed ?? ending, agreed ? [] : [line]);
  }

  #end(ending: Ending, lines: readonly FixedLine[]): void {
    this.#model.disconnect();
    this.#floor.close(ending, lines);
    this.#change();
  }

  #owed(): PendingOutput {
    const owed = this.#floor.owed();
    return { ...owed, answer: (owed.answer || this.#model.due !== undefined) && !this.#model.manner?.busy };
  }
}
