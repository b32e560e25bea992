import type { StsFormats, StsLink, StsOptions, StsProvider, ToolCall } from '@trunkline/core';
import { deskFor, type Surroundings } from '../dialogue/surroundings.ts';
import { fillInstructions, neutraliseMessage } from '../llm/prompt.ts';
import { Backend } from '../realtime/connection.ts';
import { Duplex } from '../realtime/full-duplex.ts';
import type { Manner } from '../realtime/model-handler.ts';
import type { Floor } from '../realtime/output.ts';
import { Turns } from '../realtime/turn-based.ts';
import { GO_ON, type LiveReply } from '../reply/reply.ts';
import { phrase } from '../session/phrases.ts';
import type { Microphone } from './microphone.ts';
import { RelayTools } from './relay-tools.ts';

export interface ModelSideListener {
  /** Something happened that a checkpoint should hold. */
  changed(): void;
  /** The model has been away for long enough to tell the caller. */
  late(): void;
  gaveUp(): void;
}

/** The model's side of a relayed call: what it is asked for, and its tool calls, across its connections. */
export class ModelSide {
  readonly tools: RelayTools;
  readonly backend: Backend;
  /** Set while a connection is ready. */
  manner: Manner | undefined;
  /** What the next connection is asked for: an answer, or a line. */
  due: { readonly line?: string } | undefined;
  readonly #around: Surroundings;
  readonly #floor: Floor;
  readonly #microphone: Microphone;
  readonly #fullDuplex: boolean;
  readonly #listener: ModelSideListener;
  #closed = false;

  constructor(
    around: Surroundings,
    provider: StsProvider,
    { floor, microphone }: { floor: Floor; microphone: Microphone },
    listener: ModelSideListener,
  ) {
    const { agent } = floor.parts;
    this.#around = around;
    this.#floor = floor;
    this.#microphone = microphone;
    this.#fullDuplex = provider.fullDuplex;
    this.#listener = listener;
    this.tools = new RelayTools(
      deskFor(around, floor.parts, {
        switchAgent: () => Promise.reject(new Error('A speech-to-speech agent cannot hand a call off. Transfer it.')),
        respond() {},
      }),
    );
    const parts = { host: around.host, meter: around.meter, microphone, patienceMs: agent.limits.replyMs };
    this.backend = new Backend(provider, parts, {
      briefing: () => this.#briefing(),
      connected: (link) => this.#connected(link),
      disconnected: () => this.#disconnected(),
      late: listener.late,
      gaveUp: listener.gaveUp,
    });
  }

  get busy(): boolean {
    return this.due !== undefined || this.tools.busy || this.manner?.busy === true;
  }

  /** Asks for an answer or, with `line`, for those words. Between connections, the next is asked for an answer. */
  ask(line?: string): void {
    const { link } = this.backend;
    if (link?.respond) {
      this.#floor.take().allow(0);
      link.respond(line);
    } else {
      this.#floor.yield();
      this.due = {};
    }
  }

  /** Silences the model, and gives up its seat for good. */
  disconnect(): void {
    this.backend.close();
    this.#floor.drop();
    this.manner?.close();
    this.manner = this.due = undefined;
  }

  /** From now on, a tool's result is told to nobody. */
  close(): void {
    this.#closed = true;
    this.disconnect();
  }

  #briefing(): Omit<StsOptions, keyof StsFormats> {
    const { agent, history } = this.#floor.parts;
    const messages = history.messages('written');
    const answering = this.due !== undefined && !this.due.line;
    if (answering && messages.at(-1)?.role === 'assistant') messages.push({ role: 'user', content: GO_ON });
    return {
      language: agent.language,
      instructions: fillInstructions(agent.instructions, this.#around.call),
      tools: this.tools.offered,
      history: messages.map(neutraliseMessage),
    };
  }

  #connected(link: StsLink): Manner {
    const { output } = this.backend.formats;
    const { due } = this;
    const failed = (error: Error) => this.backend.fail(error);
    this.due = undefined;
    this.manner = this.#fullDuplex
      ? new Duplex(this.#floor, this.#microphone, link, output, failed)
      : new Turns(this.#floor, this.#microphone, link, output, {
          runTools: (calls, reply) => void this.#runTools(calls, reply),
          changed: this.#listener.changed,
          failed,
        });
    if (due) this.ask(due.line);
    return this.manner;
  }

  #disconnected(): void {
    // Speech without a transcript is heard again, and gets its answer that way.
    const unanswered = this.#floor.reply?.writing && !this.manner?.busy && !this.#fullDuplex;
    this.manner?.close();
    this.manner = undefined;
    if (this.tools.busy) return;
    this.#floor.yield();
    if (unanswered) this.due = {};
  }

  async #runTools(calls: readonly ToolCall[], reply: LiveReply): Promise<void> {
    const { link } = this.backend;
    const spoke = reply.speech.started;
    const results = await this.tools.run(calls, reply);
    if (this.#closed) return;
    if (!results) {
      this.#around.host.report({ type: 'error', source: 'sts', message: 'The model kept calling tools' });
      this.#floor.yield();
      return this.#floor.say(phrase(this.#floor.parts.agent, 'retry'));
    }
    if (link === this.backend.link) for (const result of results) link?.add?.(neutraliseMessage(result));
    // A goodbye that came with the hang-up is the last word, unless another tool has a result to tell.
    if (reply.ending && spoke && calls.length === 1) this.#floor.yield();
    // A caller who is speaking is about to be answered anyway, with the results in sight.
    else if (!(this.manner instanceof Turns && this.manner.callerSpeaking)) this.ask();
  }
}
