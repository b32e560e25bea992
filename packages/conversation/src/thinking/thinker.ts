import type { Ending, JsonObject } from '../contracts/call.ts';
import { type Message, ProviderError } from '../contracts/providers.ts';
import { ToolRunner } from '../tools/tool-runner.ts';
import type { Desk, Reply, Thinker } from './seam.ts';

/** After this many rounds of tools in one reply, the model is offered none and must speak. */
const MAX_TOOL_ROUNDS = 5;

/** Answers with the agent's LLM and its tools. */
class LlmThinker implements Thinker {
  readonly #desk: Desk;
  readonly #tools: ToolRunner;

  constructor(desk: Desk) {
    this.#desk = desk;
    this.#tools = new ToolRunner(desk);
  }

  get busy(): boolean {
    return this.#tools.busy;
  }

  started(): void {}

  pressed(): void {}

  async answer(reply: Reply): Promise<void> {
    // A model that could not see the result of an interrupted tool would call it again.
    if (this.#tools.busy) await this.#tools.settled(reply);
    for (let round = 0; !reply.signal.aborted; round++) {
      const { llm, instructions, tools } = this.#desk.agent;
      const system: Message[] = instructions ? [{ role: 'system', content: instructions }] : [];
      const request = { messages: [...system, ...reply.messages()], tools: round < MAX_TOOL_ROUNDS ? tools : [] };
      const { toolCalls, usage } = await llm.complete(request, (text) => reply.write(text), reply.signal);
      for (const unit of ['inputTokens', 'outputTokens'] as const) {
        this.#desk.use({ stage: 'llm', provider: llm.name, unit, amount: usage?.[unit] ?? 0 });
      }
      if (toolCalls.length === 0 || !(await reply.confirmed())) return;
      if (round === MAX_TOOL_ROUNDS) throw new ProviderError('The model kept calling tools');
      await this.#tools.run(toolCalls, reply);
    }
  }

  memory(): JsonObject {
    return { tools: this.#tools.memory() };
  }

  close(ending?: Ending): void {
    if (ending) this.#tools.abandon();
  }
}

export function createThinker(desk: Desk): Thinker {
  return new LlmThinker(desk);
}
