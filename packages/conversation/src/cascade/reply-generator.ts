import type { Ending, JsonObject } from '@trunkline/core';
import { withDeadline } from '@trunkline/core';
import type { Route } from '../contracts/routes.ts';
import { fillLine } from '../llm/prompt.ts';
import { Router } from '../routing/router.ts';
import type { CallContext, Reply } from '../session/context.ts';
import { Equipment } from '../thinking/equipment.ts';
import { Replay } from '../tools/replay.ts';
import { Exchange } from './route-runner.ts';

const MAX_HAND_OFFS = 4;
/** How long an answer waits for user's code that may still change `call.state`. */
const CHORES_MS = 5000;

/** Sends each turn down its route, and on to the next agent after a hand-off. It knows nothing of audio. */
export class Thinker {
  readonly #context: CallContext;
  readonly #equipment: Equipment;
  readonly #router: Router;
  /** The start hook, and the code of routes, which goes on when its reply is interrupted. */
  readonly #chores = new Set<Promise<unknown>>();
  /** The route of the turn being answered. Its rule may no longer match after a move, since state has changed. */
  #route: Route | undefined;

  constructor(context: CallContext) {
    const route = context.memory?.route;
    this.#context = context;
    this.#equipment = new Equipment(context);
    this.#router = new Router(context, this.#equipment.localOnlyPolicy);
    this.#route = typeof route === 'string' ? context.agent.routes?.named(route) : undefined;
  }

  /** Work goes on outside any reply, so a move now would lose it. */
  get busy(): boolean {
    return this.#equipment.tools.busy || this.#chores.size > 0;
  }

  /** The caller is keying in a secret. */
  get confidential(): boolean {
    return this.#equipment.keypad.confidential;
  }

  /** Once in a call, never after a move. */
  started(): void {
    const starting = this.#context.hooks.start();
    if (starting) void this.#chore(starting).then(() => this.#context.checkpoint());
  }

  pressed(key: string): void {
    const route = this.#equipment.keypad.take(key) ? undefined : this.#context.agent.routes?.byKey(key);
    if (route) this.#context.respond(`(The caller pressed ${key}.)`, (reply) => this.#answer(reply, '', route));
  }

  answer(reply: Reply): Promise<void> {
    if (reply.question) return this.#answer(reply, reply.question, undefined);
    const replay = new Replay(this.#context.history(), this.#equipment.tools.lookalikes);
    return this.#answer(reply, replay.question, this.#route, replay);
  }

  memory(): JsonObject {
    return { ...this.#equipment.memory(), ...(this.#route && { route: this.#route.name }) };
  }

  /** The call is over or, without an ending, is moving to another process. */
  close(ending?: Ending): void {
    this.#equipment.close(ending !== undefined);
  }

  async #answer(reply: Reply, text: string, chosen: Route | undefined, replay?: Replay): Promise<void> {
    this.#route = chosen;
    if (this.busy) await this.#catchUp(reply);
    let route = chosen ?? (await this.#router.choose(text));
    for (let handOffs = 0; !reply.signal.aborted; handOffs++) {
      this.#route = route;
      const taking = new Exchange(this.#equipment, reply, text, handOffs === 0 ? replay : undefined).take(route);
      if (!(await (route?.run ? this.#chore(taking) : taking)) || reply.signal.aborted) return;
      this.#route = undefined;
      const { agent, call } = this.#context;
      if (handOffs === MAX_HAND_OFFS)
        throw new Error(`Agents hand the call round in a loop, "${agent.name}" among them.`);
      // The new agent's routes see the words even if it only greets, since one of them may be `localOnly`.
      route = text ? await this.#router.choose(text) : this.#router.fallback;
      if (agent.greeting) return reply.say(fillLine(agent, call, agent.greeting));
    }
  }

  #chore<Result>(work: Promise<Result>): Promise<Result> {
    this.#chores.add(work);
    return work.finally(() => this.#chores.delete(work));
  }

  /** A model or a rule that could not see what an interrupted tool did would have it done again. */
  async #catchUp(reply: Reply): Promise<void> {
    await this.#equipment.tools.settled(reply);
    const chores = [...this.#chores];
    if (chores.length === 0) return;
    reply.allow(CHORES_MS);
    const late = () => new Error(`A start hook or a route's run took over ${CHORES_MS} ms, so the call went on`);
    await withDeadline(this.#context.clock, CHORES_MS, late, () => Promise.allSettled(chores)).catch(({ message }) => {
      if (chores.filter((chore) => this.#chores.delete(chore)).length > 0)
        this.#context.report({ type: 'error', source: 'agent', message });
    });
  }
}
