import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { Tool } from '../contracts/agent.ts';
import type { Json, JsonObject } from '../contracts/call.ts';
import type { ToolCall } from '../contracts/providers.ts';
import { OUTCOME_UNKNOWN, type ToolRecord } from '../dialogue/history.ts';
import { messageOf } from '../errors.ts';
import type { Desk, Reply } from '../thinking/seam.ts';

/** Calls past this many in one round are dropped; the model can ask again. */
const MAX_PARALLEL = 8;
/** For arguments and for results. A longer result is cut, and says so. */
const MAX_CHARACTERS = 8000;
const MAX_DOUBTFUL = 16;

const runSchema = z.object({ id: z.string(), name: z.string(), fingerprint: z.string(), number: z.number() });
const memorySchema = z
  .object({ count: z.number(), running: z.array(runSchema), doubtful: z.array(runSchema) })
  .catch(() => ({ count: 0, running: [], doubtful: [] }));

type Run = z.output<typeof runSchema>;
type Outcome = { readonly outcome: 'ok' | 'error' | 'unknown'; readonly content: string };

function failure(message: string): Outcome {
  return { outcome: 'error', content: JSON.stringify({ error: message.slice(0, MAX_CHARACTERS) }) };
}

function success(value: unknown): Outcome {
  const json = JSON.stringify(value) ?? 'null';
  const content = json.length > MAX_CHARACTERS ? JSON.stringify({ truncated: json.slice(0, MAX_CHARACTERS) }) : json;
  return { outcome: 'ok', content };
}

function parseArguments(text: string): JsonObject | undefined {
  try {
    const value: Json = JSON.parse(text.trim() || '{}');
    return typeof value === 'object' && value !== null && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Runs tool calls at most once each, whatever happens to the reply or to the process. */
export class ToolRunner {
  readonly #desk: Desk;
  readonly #rounds = new Set<Promise<unknown>>();
  readonly #running = new Set<Run>();
  /** Runs of unknown outcome. The same call made again gets the same idempotency key. */
  #doubtful: Run[];
  #count: number;
  #longestMs = 0;

  constructor(desk: Desk) {
    this.#desk = desk;
    const { count, running, doubtful } = memorySchema.parse(desk.memory?.tools);
    this.#count = count;
    this.#doubtful = doubtful;
    for (const run of running) this.#running.add(run);
    this.abandon();
  }

  get busy(): boolean {
    return this.#rounds.size > 0;
  }

  async settled(reply: Reply): Promise<void> {
    reply.allow(this.#longestMs);
    await Promise.all(this.#rounds);
  }

  async run(calls: readonly ToolCall[], reply: Reply): Promise<void> {
    const kept = calls
      .slice(0, MAX_PARALLEL)
      .map((call) => ({ ...call, arguments: call.arguments.slice(0, MAX_CHARACTERS) }));
    const records = reply.recordToolCalls(kept);
    const runs = records.map((record) => ({ record, run: this.#register(record.call) }));
    const saved = this.#desk.checkpoint();
    const round = Promise.all(runs.map(({ record, run }) => this.#runOne(record, run, saved, reply)));
    this.#rounds.add(round);
    await round.finally(() => this.#rounds.delete(round));
  }

  memory(): JsonObject {
    return { count: this.#count, running: [...this.#running], doubtful: this.#doubtful };
  }

  /** Nobody will learn how the running tools end. They are left to finish, since half a booking is worse. */
  abandon(): void {
    for (const run of this.#running) this.#finish(run, { outcome: 'unknown', content: OUTCOME_UNKNOWN });
  }

  #register({ id, name, arguments: text }: ToolCall): Run {
    const input = Object.entries(parseArguments(text) ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
    const fingerprint = createHash('sha256')
      .update(JSON.stringify([name, input]))
      .digest('base64url');
    const earlier = this.#doubtful.find((run) => run.fingerprint === fingerprint);
    this.#doubtful = this.#doubtful.filter((run) => run !== earlier);
    const run = { id, name, fingerprint, number: earlier?.number ?? ++this.#count };
    this.#running.add(run);
    return run;
  }

  async #runOne(record: ToolRecord, run: Run, saved: Promise<boolean>, reply: Reply): Promise<void> {
    const tool = this.#desk.agent.tools.find(({ name }) => name === run.name);
    const input = parseArguments(record.call.arguments);
    if (!(await saved) || !(await reply.confirmed())) {
      this.#running.delete(run);
      record.result = failure('Not run: the caller spoke first.').content;
      return;
    }
    this.#desk.report({ type: 'tool_started', id: run.id, name: run.name, arguments: input ?? record.call.arguments });
    let result: Outcome;
    if (!tool) result = failure(`There is no tool named ${run.name}.`);
    else if (!input) result = failure('The arguments must be one JSON object.');
    else result = await this.#invoke(tool, input, run, reply);
    record.result = result.content;
    this.#finish(run, result);
    void this.#desk.checkpoint();
  }

  #invoke(tool: Tool, input: JsonObject, run: Run, reply: Reply): Promise<Outcome> {
    const { call, clock } = this.#desk;
    const controller = new AbortController();
    this.#longestMs = Math.max(this.#longestMs, tool.timeoutMs);
    reply.allow(tool.timeoutMs);
    return new Promise((resolve) => {
      const cancel = clock.after(tool.timeoutMs, () => {
        const error = `No answer within ${tool.timeoutMs} ms. It may or may not have taken effect.`;
        resolve({ outcome: 'unknown', content: JSON.stringify({ outcome: 'unknown', error }) });
        controller.abort(new Error(error));
      });
      const context = { call, idempotencyKey: `${call.id}:${run.number}`, signal: controller.signal };
      (async () => success(await tool.run(input, context)))()
        .catch((error) => failure(messageOf(error)))
        .then(resolve)
        .finally(cancel);
    });
  }

  #finish(run: Run, { outcome, content }: Outcome): void {
    if (!this.#running.delete(run)) return;
    if (outcome === 'unknown') this.#doubtful = [...this.#doubtful, run].slice(-MAX_DOUBTFUL);
    this.#desk.report({ type: 'tool_finished', id: run.id, name: run.name, outcome, result: JSON.parse(content) });
  }
}
