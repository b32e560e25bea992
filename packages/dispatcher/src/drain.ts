import type { Uses } from './core-parts.ts';
import { until } from './until.ts';

/** How long the closing line may take, past the drain's deadline. */
const CLOSING_LINE_MS = 15_000;
/** After we end a call, its gateway asks once more what to do, and must find the port open. */
const LAST_WEBHOOK_MS = 1500;
/** Workers that outlived the last dispatcher have this long to report their calls. */
const REATTACH_WAIT_MS = 1500;
/** How long the end hook of a call with no worker may wait for a worker to start. */
const END_HOOKS_MS = 15_000;

type Dependencies = Uses<'admission' | 'calls' | 'endHooks' | 'listeners'>;

/** Decides when a node that takes no new calls has finished with those that it has. */
export class Drain {
  readonly #deps: Dependencies;
  readonly #reattachUntil = performance.now() + REATTACH_WAIT_MS;
  #webhookUntil = 0;

  constructor(deps: Dependencies) {
    this.#deps = deps;
    deps.calls.on('removed', (_call, ending) => {
      if (ending?.reason !== 'caller_hung_up') this.#webhookUntil = performance.now() + LAST_WEBHOOK_MS;
    });
  }

  /** Waits for the calls to move or end, and ends those that remain after `timeoutMs`. */
  async finishCalls(timeoutMs: number): Promise<void> {
    const { calls, endHooks } = this.#deps;
    await until(() => this.#idle, timeoutMs);
    for (const call of calls.all()) calls.hangUp(call, { reason: 'drain_deadline' });
    await until(() => this.#idle, CLOSING_LINE_MS);
    await Promise.all(calls.all().map((call) => calls.end(call, { reason: 'drain_deadline' })));
    await until(() => endHooks.allSent, END_HOOKS_MS);
  }

  get #idle(): boolean {
    const { admission, listeners } = this.#deps;
    return admission.idle && !listeners.busy && performance.now() > Math.max(this.#reattachUntil, this.#webhookUntil);
  }
}
