import { randomBytes } from 'node:crypto';
import type { Json, JsonObject } from '@trunkline/core';
import { messageOf, ProviderError, type ToolDescription } from '@trunkline/core';
import type { Route } from '../contracts/routes.ts';
import { type Tool, ToolError } from '../contracts/tools.ts';
import { fillLine } from '../llm/prompt.ts';
import { askModel } from '../llm/request.ts';
import type { CallContext, Reply } from '../session/context.ts';
import { phrase } from '../session/phrases.ts';
import type { Equipment } from '../thinking/equipment.ts';
import { CallControls } from '../tools/controls.ts';
import type { Replay } from '../tools/replay.ts';

/** After this many rounds of tools in one reply, the model is offered none and must speak. */
export const MAX_TOOL_ROUNDS = 5;

const ESCALATE: ToolDescription = {
  name: 'escalate',
  description: 'Passes the question to a more capable assistant. Call it, and say nothing, if you are not sure.',
  parameters: { type: 'object', properties: {} },
};

/** One agent's answer to one turn, along the route that was chosen for it. */
export class Exchange {
  readonly #equipment: Equipment;
  readonly #context: CallContext;
  readonly #reply: Reply;
  readonly #text: string;
  readonly #replay: Replay | undefined;
  readonly #controls: CallControls;

  constructor(equipment: Equipment, reply: Reply, text: string, replay?: Replay) {
    this.#equipment = equipment;
    this.#context = equipment.context;
    this.#reply = reply;
    this.#text = text;
    this.#replay = replay;
    this.#controls = new CallControls(equipment, reply, replay);
  }

  /** Resolves true if another agent has the call now. */
  async take(route: Route | undefined): Promise<boolean> {
    this.#reply.route = route?.name ?? 'llm';
    if (route?.localOnly) this.#equipment.localOnlyPolicy.begin();
    const controls = this.#controls;
    try {
      if (!route || !(route.run || route.say || route.hangUp || route.transfer || route.handOff))
        await this.#think(route);
      else if (await this.#reply.confirmed()) await (route.run ? this.#run(route) : this.#perform(route));
    } catch (error) {
      // Asking the caller to repeat would only lead to the same transfer.
      if (!controls.transferRefused || error instanceof ProviderError) throw error;
      this.#context.report({ type: 'error', source: 'agent', message: messageOf(error) });
    }
    const handedOff = await controls.handedOff();
    if (controls.transferRefused && !handedOff && !controls.ending)
      controls.say(phrase(this.#context.agent, 'transferFailed'));
    return handedOff;
  }

  async #perform({ say, hangUp, transfer, briefing, handOff }: Route): Promise<void> {
    const controls = this.#controls.api;
    if (transfer && briefing) return this.#transferWarmly(transfer, briefing, say);
    // First, so that a transfer which cannot be made is not announced.
    if (transfer) controls.transfer(transfer);
    if (hangUp) controls.hangUp();
    if (say) this.#controls.say(fillLine(this.#context.agent, this.#context.call, say));
    if (handOff) await controls.handOff(handOff);
  }

  async #transferWarmly(to: string, briefing: string, say: Route['say']): Promise<void> {
    const { agent, call, canTransfer } = this.#context;
    if (say && canTransfer) this.#controls.say(fillLine(agent, call, say));
    if (!(await this.#controls.api.warmTransfer(to, fillLine(agent, call, briefing).text)))
      this.#controls.say(phrase(agent, 'transferFailed'));
  }

  async #run(route: Route): Promise<void> {
    await route.run?.({
      ...this.#controls.api,
      text: this.#text,
      signal: this.#reply.signal,
      tool: (name, input = {}) => this.#callTool(name, input),
      askLlm: () => this.#think(route),
    });
  }

  async #callTool(name: string, input: JsonObject): Promise<Json> {
    const call = { id: `call_${randomBytes(9).toString('hex')}`, name, arguments: JSON.stringify(input) };
    const earlier = this.#replay?.takeOutcome(name);
    const [result] = earlier ? [earlier] : await this.#equipment.tools.run([call], await this.#tools(), this.#controls);
    if (!result) throw new ToolError('Not run: the caller spoke first.');
    if (result.outcome === 'ok') return result.value;
    throw new ToolError(String(Object(result.value).error ?? 'Its result was lost.'), { outcome: result.outcome });
  }

  async #tools(names?: readonly string[]): Promise<readonly Tool[]> {
    const all = await this.#equipment.listTools();
    return names ? all.filter(({ name }) => names.includes(name)) : all;
  }

  /** An LLM that fails, says nothing or asks to be relieved passes the turn up, if its route has somewhere to go. */
  async #think(route: Route | undefined): Promise<void> {
    const { agent } = this.#context;
    const { localOnlyPolicy, tools: runner } = this.#equipment;
    const reply = this.#reply;
    const higher = agent.routes?.named(route?.escalateTo);
    const llm = localOnlyPolicy.permitted(route?.llm ?? agent.llm);
    const instructions = route?.instructions ?? agent.instructions;
    const tools = await this.#tools(route?.tools);
    // The rest of the sentence might be for a `localOnly` route.
    if (!llm.local && agent.routes?.localOnly.length && !(await reply.confirmed())) return;
    for (let round = 0; !reply.signal.aborted; round++) {
      const last = round === MAX_TOOL_ROUNDS || this.#controls.ending;
      const offered = last ? [] : higher ? [...tools, ESCALATE] : tools;
      const result = await askModel(this.#context, reply, { llm, instructions, tools: offered });
      if (reply.signal.aborted) return;
      if (result.spoke) this.#controls.transferRefused = false;
      if ('error' in result) {
        if (!higher || result.spoke) throw result.error;
        this.#context.report({ type: 'error', source: 'llm', message: messageOf(result.error) });
        return void (await this.take(higher));
      }
      const { toolCalls, spoke } = result;
      const givesUp = toolCalls.length === 0 ? !spoke : toolCalls.some(({ name }) => name === ESCALATE.name);
      if (this.#controls.ending) return;
      if (higher && givesUp) return void (await this.take(higher));
      if (toolCalls.length === 0 || !(await reply.confirmed())) return;
      if (last) throw new Error('The model kept calling tools');
      await runner.run(toolCalls, tools, this.#controls);
      // A goodbye that came with the hang-up is the last word, unless another tool has a result to tell.
      const saidGoodbye = this.#controls.ending && (spoke || this.#controls.spoke) && toolCalls.length === 1;
      if (saidGoodbye || (await this.#controls.handedOff())) return;
    }
  }
}
