import type { Message, ToolCall } from '@trunkline/core';
import { MAX_TOOL_ROUNDS } from '../cascade/route-runner.ts';
import type { Tool } from '../contracts/tools.ts';
import type { CallContext, Reply } from '../session/context.ts';
import { Equipment } from '../thinking/equipment.ts';
import { CallControls } from '../tools/controls.ts';
import { contentOf, failure } from '../tools/outcome.ts';

const NOT_RUN = failure('Not run: the caller spoke first, or too many tools were called at once.');

/** Runs a speech-to-speech model's tool calls as an LLM's are run. */
export class RelayTools {
  offered: readonly Tool[];
  readonly equipment: Equipment;
  readonly #rounds = new WeakMap<Reply, number>();
  #running = 0;

  constructor(context: CallContext) {
    this.equipment = new Equipment(context);
    this.offered = context.agent.tools;
  }

  get busy(): boolean {
    return this.#running > 0;
  }

  async list(): Promise<void> {
    this.offered = await this.equipment.listTools();
  }

  /** Gives a result for every call, or nothing if the model has had too many rounds in this reply. */
  async run(calls: readonly ToolCall[], reply: Reply): Promise<Message[] | undefined> {
    const round = this.#rounds.get(reply) ?? 0;
    if (round === MAX_TOOL_ROUNDS) return undefined;
    this.#rounds.set(reply, round + 1);
    this.#running++;
    const controls = new CallControls(this.equipment, reply, undefined);
    const outcomes = await this.equipment.tools.run(calls, this.offered, controls).finally(() => this.#running--);
    return calls.map(({ id }, at) => ({ role: 'tool', toolCallId: id, content: contentOf(outcomes[at] ?? NOT_RUN) }));
  }
}
