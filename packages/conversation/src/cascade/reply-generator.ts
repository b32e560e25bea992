import type { JsonObject } from '@trunkline/core';
import { withDeadline } from '@trunkline/core';
import type { Route } from '../contracts/routes.ts';
import { fillLine } from '../llm/prompt.ts';
import type { Reply } from '../reply/reply.ts';
import type { LocalOnlyPolicy } from '../routing/local-only-policy.ts';
import { Router } from '../routing/router.ts';
import type { CallContext } from '../session/context.ts';
import { CallControls } from '../tools/controls.ts';
import { Replay } from '../tools/replay.ts';
import type { ToolRunner } from '../tools/tool-runner.ts';
import { RouteRunner } from './route-runner.ts';

const MAX_HAND_OFFS = 4;
/** How long an answer waits for user's code that may still change `call.state`. */
const USER_TASK_MS = 5000;

/** Sends each turn down its route, and on to the next agent after a hand-off. Knows nothing of audio. */
export class ReplyGenerator {
  readonly #context: CallContext;
  readonly #tools: ToolRunner;
  readonly #localOnly: LocalOnlyPolicy;
  readonly #router: Router;
  /** The start hook and the `run` functions of routes. They go on running when their reply is interrupted. */
  readonly #userTasks = new Set<Promise<unknown>>();
  /** The route of the turn being answered. Its rule may no longer match after a move, since state has changed. */
  #route: Route | undefined;

  constructor(context: CallContext, tools: ToolRunner, localOnly: LocalOnlyPolicy) {
    const route = context.memory?.route;
    this.#context = context;
    this.#tools = tools;
    this.#localOnly = localOnly;
    this.#router = new Router(context, localOnly);
    this.#route = typeof route === 'string' ? context.agent.routes?.named(route) : undefined;
  }

  /** A tool or a user's code is running outside any reply, so a move now would lose its result. */
  get busy(): boolean {
    return this.#tools.busy || this.#userTasks.size > 0;
  }

  runStartHook(): void {
    const starting = this.#context.hooks.start();
    if (starting) void this.#track(starting).then(() => this.#context.checkpoint());
  }

  answerKey(reply: Reply, route: Route): Promise<void> {
    return this.#answer(reply, '', route);
  }

  /** Answers the reply's question or, if it has none, the question that was open when the call moved. */
  answer(reply: Reply): Promise<void> {
    if (reply.question) return this.#answer(reply, reply.question, undefined);
    const replay = new Replay(this.#context.history.messages('written'), this.#tools.lookalikes);
    return this.#answer(reply, replay.question, this.#route, replay);
  }

  memory(): JsonObject {
    return this.#route ? { route: this.#route.name } : {};
  }

  async #answer(reply: Reply, text: string, chosen: Route | undefined, replay?: Replay): Promise<void> {
    this.#route = chosen;
    if (this.busy) await this.#awaitEarlierWork(reply);
    let route = chosen ?? (await this.#router.choose(text));
    for (let handOffs = 0; !reply.signal.aborted; handOffs++) {
      this.#route = route;
      const controls = new CallControls(this.#context, this.#tools.keypad, reply, handOffs === 0 ? replay : undefined);
      const running = new RouteRunner(this.#context, this.#tools, this.#localOnly, controls, text).run(route);
      if (!(await (route?.run ? this.#track(running) : running)) || reply.signal.aborted) return;
      this.#route = undefined;
      const { agent, call } = this.#context;
      if (handOffs === MAX_HAND_OFFS)
        throw new Error(`Agents hand the call round in a loop, "${agent.name}" among them.`);
      // The new agent's routes see the words even if it only greets, since one of them may be `localOnly`.
      route = text ? await this.#router.choose(text) : this.#router.fallback;
      if (agent.greeting) return reply.say(fillLine(agent, call, agent.greeting));
    }
  }

  #track<Result>(work: Promise<Result>): Promise<Result> {
    this.#userTasks.add(work);
    return work.finally(() => this.#userTasks.delete(work));
  }

  /** Waits for the tools and code of an interrupted reply. A model that could not see their results would run them again. */
  async #awaitEarlierWork(reply: Reply): Promise<void> {
    await this.#tools.settled(reply);
    const tasks = [...this.#userTasks];
    if (tasks.length === 0) return;
    reply.extendDeadline(USER_TASK_MS);
    const late = () => new Error(`A start hook or a route's run took over ${USER_TASK_MS} ms, so the call went on`);
    await withDeadline(this.#context.clock, USER_TASK_MS, late, () => Promise.allSettled(tasks)).catch(
      ({ message }) => {
        if (tasks.filter((task) => this.#userTasks.delete(task)).length > 0)
          this.#context.report({ type: 'error', source: 'agent', message });
      },
    );
  }
}
