import type { JsonObject } from '../contracts/call.ts';
import type { Message, ToolCall } from '../contracts/providers.ts';
import type { Tool } from '../contracts/tools.ts';
import { Confinement } from '../routing/confinement.ts';
import { type Equipment, MAX_TOOL_ROUNDS, memoryOf } from '../thinking/exchange.ts';
import type { Desk, Reply } from '../thinking/seam.ts';
import { CallControls } from '../tools/controls.ts';
import { Keypad } from '../tools/keypad.ts';
import { contentOf, failure } from '../tools/outcome.ts';
import { ToolRunner } from '../tools/tool-runner.ts';

const NOT_RUN = failure('Not run: the caller spoke first, or too many tools were called at once.');

/** Runs a speech-to-speech model's tool calls as an LLM's are run. */
export class RelayTools {
  offered: readonly Tool[];
  readonly #equipment: Equipment;
  readonly #rounds = new WeakMap<Reply, number>();
  #running = 0;

  /** Throws if the call must stay local and the agent is not. */
  constructor(desk: Desk) {
    const confinement = new Confinement(desk);
    const keypad = new Keypad(desk);
    this.#equipment = { desk, confinement, keypad, tools: new ToolRunner(desk, keypad) };
    this.offered = desk.agent.tools;
  }

  get busy(): boolean {
    return this.#running > 0;
  }

  get keypad(): Keypad {
    return this.#equipment.keypad;
  }

  async list(): Promise<void> {
    const { tools, moreTools } = this.#equipment.desk.agent;
    if (moreTools) this.offered = [...tools, ...(await moreTools())];
  }

  /** Gives a result for every call, or nothing if the model has had too many rounds in this reply. */
  async run(calls: readonly ToolCall[], reply: Reply): Promise<Message[] | undefined> {
    const round = this.#rounds.get(reply) ?? 0;
    if (round === MAX_TOOL_ROUNDS) return undefined;
    this.#rounds.set(reply, round + 1);
    this.#running++;
    const controls = new CallControls(this.#equipment, reply, undefined);
    const outcomes = await this.#equipment.tools.run(calls, this.offered, controls).finally(() => this.#running--);
    return calls.map(({ id }, at) => ({ role: 'tool', toolCallId: id, content: contentOf(outcomes[at] ?? NOT_RUN) }));
  }

  memory(): JsonObject {
    return memoryOf(this.#equipment);
  }

  close(over: boolean): void {
    this.keypad.close();
    if (over) this.#equipment.tools.abandon();
  }
}
