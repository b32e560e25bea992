import type { Ending, PendingOutput } from '@trunkline/core';
import type { Parts } from '../dialogue/parts.ts';
import { Passage } from '../relay/passage.ts';
import { LiveReply } from '../reply/reply.ts';
import type { FixedLine } from '../session/context.ts';
import { SilenceWatch } from '../session/silence-timer.ts';
import type { CallerTurn } from '../turns/turn-taking.ts';

const ROUTE = 'sts';

/** The agent's side of a relayed call: the one reply that has the line, be it the model's or a fixed one. */
export class Floor {
  reply: LiveReply | undefined;
  readonly silence: SilenceWatch;
  readonly parts: Parts;
  readonly #replied: (route: string) => void;

  constructor(parts: Parts, replied: (route: string) => void) {
    this.parts = parts;
    this.#replied = replied;
    this.silence = new SilenceWatch(parts.host.clock.now());
  }

  /** The caller may not talk over what is playing. */
  get guarded(): boolean {
    const { mouth, agent } = this.parts;
    if (this.reply?.ending) return true;
    return mouth.queue.length > 0 && !(mouth.interruptible && agent.bargeIn.enabled);
  }

  /** Gives the reply that the model is writing, or begins one. With `turn`, its first audio is timed. */
  take(turn?: CallerTurn): LiveReply {
    if (this.reply?.writing) return this.reply;
    // A reply that is still playing out keeps its place, and its words count towards this one.
    const reply = this.reply ?? new LiveReply(this.parts, '');
    this.reply = reply;
    reply.writing = true;
    reply.route = ROUTE;
    reply.confirm(turn);
    return reply;
  }

  passage(turn?: CallerTurn): Passage {
    return new Passage(this.parts, this.take(turn).speech);
  }

  /** The model has nothing to add, so the reply ends once it has played. */
  yield(): void {
    if (!this.reply) return;
    this.reply.writing = this.reply.answering = false;
  }

  /** Speaks in the voice of the agent's `tts`, after whatever is playing. */
  say(line: FixedLine): void {
    if (!this.reply) {
      this.take().route = 'none';
      this.yield();
    }
    this.reply?.say(line);
  }

  /** Says the lines, and leaves the call to end. */
  close(ending: Ending, lines: readonly FixedLine[]): void {
    this.take().end(ending);
    this.yield();
    for (const line of lines) this.say(line);
  }

  /** Fixed lines can be said again elsewhere. The model's own speech has to be asked for again. */
  owed(): PendingOutput {
    const { reply, parts } = this;
    const fixed = parts.mouth.queue.filter((sentence) => !(sentence instanceof Passage));
    const lines = fixed.flatMap(({ text, script }) => (text ? { text, interruptible: script.interruptible } : []));
    const answer = reply?.writing === true || fixed.length < parts.mouth.queue.length;
    return { lines, answer, ...(reply?.ending && { ending: reply.ending }) };
  }

  /** Silences the reply. Returns how much of the model's audio the caller will not hear. */
  drop(): number {
    const { reply } = this;
    if (!reply) return 0;
    const now = this.parts.host.clock.now();
    this.parts.mouth.pause(now);
    const cut = this.parts.mouth.queue.filter((sentence) => sentence instanceof Passage);
    this.reply = undefined;
    reply.abort();
    reply.speech.end(now, reply.writing);
    this.silence.agentFinished(now);
    this.#replied(reply.route);
    return cut.reduce((ms, { receivedMs, playedMs }) => ms + Math.max(0, receivedMs - playedMs), 0);
  }
}
