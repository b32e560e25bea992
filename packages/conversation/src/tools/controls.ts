import type { Ending } from '@trunkline/core';
import { describeDestinations, destinationOf, messageOf, withDeadline } from '@trunkline/core';
import type { Controls } from '../contracts/tools.ts';
import type { FixedLine, Reply } from '../session/context.ts';
import { phrase } from '../session/phrases.ts';
import type { Equipment } from '../thinking/equipment.ts';
import { holdFor } from './hold.ts';
import type { Replay } from './replay.ts';

const KEYS = /^[\d*#A-Dw]{1,64}$/;
export const MAX_BRIEFING_CHARACTERS = 500;
const AGENT_FUNCTION_MS = 8000;

/** What the tools and the route of one exchange do to the call. */
export class CallControls {
  readonly reply: Reply;
  /** Users' code gets only this, whose functions need no `this`. */
  readonly api: Controls;
  /** The call ends after this reply. */
  ending = false;
  spoke = false;
  /** The line could not make a transfer, and nothing has been said to the caller since. */
  transferRefused = false;
  readonly #equipment: Equipment;
  readonly #replay: Replay | undefined;
  #handOff: Promise<boolean> | undefined;
  #handedOff = false;

  constructor(equipment: Equipment, reply: Reply, replay: Replay | undefined) {
    const { context, keypad } = equipment;
    this.#equipment = equipment;
    this.#replay = replay;
    this.reply = reply;
    this.api = {
      call: context.call,
      canTransfer: context.canTransfer,
      say: (text, { interruptible, cache } = {}) => this.say({ text, interruptible, cacheable: cache }),
      hangUp: () => this.#end({ reason: 'agent_hung_up' }),
      transfer: (to) => this.#end({ reason: 'transferred', transferTo: this.#destination(to) }),
      warmTransfer: (to, briefing) => this.#warmTransfer(to, briefing),
      handOff: (name) => {
        const handOff = this.#switchTo(name);
        this.#handOff = handOff.catch((error) => {
          context.report({ type: 'error', source: 'agent', message: `The hand-off failed: ${messageOf(error)}` });
          return false;
        });
        return handOff;
      },
      sendDigits: async (digits) => {
        if (!KEYS.test(digits)) throw new Error('Expected up to 64 of the keys 0-9, *, #, A-D, and w for a pause.');
        this.spoke = true;
        return context.hooks.keying(digits, reply.sendDigits(digits));
      },
      collectDigits: (request = {}) => keypad.collect(reply, request),
    };
  }

  say(line: FixedLine): void {
    this.spoke = true;
    this.transferRefused = false;
    if (!this.#replay?.hasSaid(line.text))
      this.reply.say({ ...line, text: this.#equipment.context.hooks.conceal(line.text) });
  }

  /** Waits for a hand-off that nobody awaited, too. */
  async handedOff(): Promise<boolean> {
    await this.#handOff;
    return this.#handedOff && !this.ending;
  }

  #end(ending: Ending): boolean {
    if (this.reply.signal.aborted) return false;
    this.reply.end(ending);
    this.ending = true;
    return true;
  }

  async #warmTransfer(name: string, words: string): Promise<boolean> {
    const { context } = this.#equipment;
    const to = this.#destination(name);
    const briefing = context.hooks.conceal(words).trim().slice(0, MAX_BRIEFING_CHARACTERS);
    if (!briefing) throw new Error('A warm transfer needs a briefing.');
    if (this.reply.signal.aborted) return false;
    this.say({ ...phrase(context.agent, 'hold'), interruptible: false });
    const result = await holdFor(context, this.reply, { to, briefing, agent: context.agent.name });
    return result.outcome === 'accepted' && this.#end(result.ending);
  }

  #destination(to: string): string {
    const { canTransfer, agent } = this.#equipment.context;
    const destination = destinationOf(agent.transfers, to);
    if (!destination)
      throw new Error(`That transfer is not allowed. Choose from: ${describeDestinations(agent.transfers)}.`);
    this.transferRefused = !canTransfer;
    if (!canTransfer) throw new Error('This line cannot be transferred.');
    return destination;
  }

  async #switchTo(name: string): Promise<boolean> {
    const { context, localOnlyPolicy } = this.#equipment;
    if (this.reply.signal.aborted) return false;
    if (this.#handOff) throw new Error('The call has already been handed off in this turn.');
    const late = () => new Error(`The function for agent "${name}" did not finish within ${AGENT_FUNCTION_MS} ms.`);
    await withDeadline(context.clock, AGENT_FUNCTION_MS, late, (signal) =>
      context.switchAgent(name, (agent) => {
        signal.throwIfAborted();
        localOnlyPolicy.admit(agent);
      }),
    );
    this.#handedOff = true;
    context.report({ type: 'handed_off', agent: context.agent.name });
    return true;
  }
}
